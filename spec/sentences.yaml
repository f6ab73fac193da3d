# The built-in codes. A spec rewords any of them under `sentences`, with the placeholders listed here.
# `status` is the HTTP status. 200 is a tool error, or with `rpc` a JSON-RPC error; `rpc` is the JSON-RPC error code.
# `httpStatus` is for a code that is a 200 within a message's answer, and can also refuse a whole request.
# A code with a `feature` exists only in a spec that uses that feature, and any other spec may declare it as its own.
# In every sentence the compiler also fills in {maxBodyBytes}, {maxBodySize}, {maxBatch}, {maxDepth} and, for a
# service with files, {maxFileSize} and {fileQuota}.

forbidden_origin:
  status: 403
  when: A browser page sent the request from an origin that the operator has not allowed.
  sentence: This server takes no requests from that Origin. Call it from an allowed origin, or without an Origin header.
forbidden_host:
  status: 403
  when: The Host header is not the server's public name.
  sentence: This server does not answer under that Host. Call its public URL.
route_not_found:
  status: 404
  when: The path is not one of this server's.
  sentence: There is nothing at this path. The MCP endpoint is POST {path}.
  placeholders: [path]
method_not_allowed:
  status: 405
  when: GET or DELETE on /mcp. A client that tries a GET after connecting can ignore it; it counts toward nothing.
  sentence: This server is stateless and takes POST only. Send each message as a POST.
not_acceptable:
  status: 406
  when: The Accept header rules out the server's replies.
  sentence: "The Accept header does not cover this server's replies. Send Accept: application/json, text/event-stream."
unsupported_media_type:
  status: 415
  when: The body is not of the type that the path takes.
  sentence: "The Content-Type is not the one expected here. Send Content-Type: {expected}."
  placeholders: [expected]
body_too_large:
  status: 413
  when: The body is too large, as declared or as it arrives.
  sentence: The request body is over {maxBodySize}. Send less in one request.
body_timeout:
  status: 408
  when: The body arrives too slowly.
  sentence: The request body did not arrive in time. Send the request again.
unauthorized:
  status: 401 # a tool error for the rest of a batch whose key dies
  when: There is no key, or it is not a current one.
  sentence: "The key is missing or not valid. Send a current one as Authorization: Bearer KEY; trying this one again will not help."
malformed_json:
  status: 400
  rpc: -32700
  when: The body does not parse.
  sentence: The body is not valid JSON. Send one JSON-RPC message, encoded as UTF-8.
too_deep:
  status: 400
  rpc: -32600
  when: Arrays and objects nest past the limit.
  sentence: The body is nested more than {maxDepth} levels deep. Send a flatter message.
invalid_message:
  status: 400
  rpc: -32600
  when: The JSON is not a JSON-RPC message.
  sentence: That is not a JSON-RPC message. Send an object with jsonrpc "2.0", a method, params as an object and, for a request, a string or integer id.
batch_too_large:
  status: 400
  rpc: -32600
  when: A batch holds too many messages.
  sentence: The batch holds {count} messages, and the most is {maxBatch}. Split it.
  placeholders: [count]
batch_not_allowed:
  status: 400
  rpc: -32600
  when: The batch is of a kind that MCP rules out.
  sentence: A batch cannot be empty, hold initialize or use protocol revision 2026-07-28. Send those messages one at a time.
batch_over_limit:
  status: 429
  when: One batch holds more calls than a limit ever admits.
  sentence: This batch holds more than the {max} {counts} per {window} allowed for each {per}, so waiting will not help. Split it.
  placeholders: [limit, max, counts, per, window]
unsupported_version:
  status: 400
  rpc: -32022
  when: The request names an unknown protocol revision.
  sentence: This server does not speak that protocol revision. Use one of {supported}.
  placeholders: [supported]
missing_meta:
  status: 400
  rpc: -32602
  when: A request of revision 2026-07-28 lacks its version or capabilities.
  sentence: Under revision 2026-07-28 every request needs {key} in params._meta. Add it.
  placeholders: [key]
header_mismatch:
  status: 400
  rpc: -32020
  when: A request of revision 2026-07-28 does not repeat its version, method or tool in the headers.
  sentence: The {header} header is missing or differs from the body. Send the same value in both.
  placeholders: [header]
method_not_found:
  status: 200
  httpStatus: 404 # under revision 2026-07-28
  rpc: -32601
  when: The method is unknown. The status is 404 under revision 2026-07-28, and 200 before it.
  sentence: This server has no such method. It offers tools, through tools/list and tools/call.
invalid_params:
  status: 200
  rpc: -32602
  when: The params have the wrong shape, hold a cursor that is not current, or name a resource or a prompt that is not listed.
  sentence: The params do not fit this method. tools/call takes a name and an arguments object; a list takes only the nextCursor of its last page, so start it again without one.
unknown_tool:
  status: 200
  rpc: -32602
  when: The call names no tool of this server.
  sentence: This server has no tool of that name. Call tools/list to see the ones it has.
insufficient_scope:
  status: 403 # or a tool error, as missingScope says
  when: The key or the app lacks a scope that the tool needs. The remedy is another key, or connecting the app again.
  sentence: This {holder} lacks the scope {scope}, which {tool} needs. {remedy}
  placeholders: [scope, tool, holder, remedy] # holder is "key" or "app", and remedy is the sentence for that one
rate_limited:
  status: 429 # or a tool error, as the limit's refusal says
  when: A limit for a window or a minute is reached.
  sentence: The limit of {max} {counts} per {window} for this {per} is reached. Try again in {wait}.
  placeholders: [limit, max, counts, per, window, plan, retryAfter, wait] # retryAfter is "3", wait is "3 seconds"
quota_exceeded:
  status: 429 # likewise
  when: A quota for the hour, day or month is used up.
  sentence: The quota of {max} {counts} per {window} for this {per} is used up. It resets at {resetsAt}; do not call again before then.
  placeholders: [limit, max, counts, per, window, plan, retryAfter, wait, resetsAt]
not_in_plan:
  status: 403 # or a tool error, as the limit's refusal says
  feature: noAccess
  when: A limit is 0 for the account.
  sentence: This account's plan includes no {counts}, so waiting will not help. Ask the account's owner to change the plan.
  placeholders: [limit, counts, plan]
too_many_running:
  status: 429 # likewise
  feature: running
  when: As many calls are running as a limit allows.
  sentence: The limit of {max} {counts} at once for this {per} is reached, and nothing was run. Call again when one has finished, or in {wait}.
  placeholders: [limit, max, counts, per, plan, retryAfter, wait]
spending_limit:
  status: 200
  feature: spending
  when: The call could take spending past a limit on credits.
  sentence: This call could cost {credits}, and this {per} has {remaining} left of its limit of {max} {counts} per {window}. Nothing was spent. {remedy}
  placeholders: [limit, max, counts, per, window, plan, cost, credits, remaining, remedy] # remedy says when to come back, if waiting helps
unavailable:
  status: 503 # a tool error when part of the reply has been sent or has succeeded
  when: The database does not answer, or cannot write.
  sentence: The service cannot reach its database; your key is not the cause. Try again in {wait}.
  placeholders: [retryAfter, wait]
overloaded:
  status: 503 # a tool error in the same cases
  when: The account has more than its share of the server in use, or the server is stopping.
  sentence: The server is too busy to take this request, and nothing was run. Try again in {wait}.
  placeholders: [retryAfter, wait]
invalid_arguments:
  status: 200
  when: The arguments do not fit the tool's input schema.
  sentence: "The arguments are not valid: {problems}. Correct them and call again."
  placeholders: [problems, tool]
not_found:
  status: 200
  when: An id is unknown, malformed or not yours to see. All three get the same answer.
  sentence: That {resource} was not found. Use an id that this server gave to your account.
  placeholders: [resource]
over_max_credits:
  status: 200
  when: The call could cost more than the maxCredits that was sent.
  sentence: This call could cost {credits}, more than the maxCredits of {maxCredits} that you sent. Nothing was spent. To go ahead, call again with maxCredits set to {cost}.
  placeholders: [cost, credits, maxCredits] # cost is "3", credits is "3 credits"
daily_limit:
  status: 200
  when: The call could take the key past its daily limit of credits.
  sentence: This call could cost {credits}, and this key has {remaining} left of its daily limit of {dailyLimit}. Nothing was spent. {remedy}
  placeholders: [cost, credits, remaining, dailyLimit, used, resetsAt, remedy] # remedy varies only with a metered tool
low_balance:
  status: 200
  when: The call could cost more than the account has.
  sentence: This call could cost {credits}, and the account has {available} available. Nothing was spent. {remedy}
  placeholders: [cost, credits, available, remedy] # remedy varies only with an allowance or a metered tool
trial_ended:
  status: 200
  when: The account's trial is over.
  sentence: The account's trial ended at {endedAt}, so paid tools are closed. Nothing was spent. The account's owner must upgrade it first.
  placeholders: [endedAt]
idempotency_conflict:
  status: 200
  when: An idempotencyKey comes again with other arguments.
  sentence: That idempotencyKey was already used with other arguments. Nothing was spent. Send a new key for a new call, or the first arguments to get their result.
still_running:
  status: 200
  when: An earlier call with the same idempotencyKey has not finished.
  sentence: A call with that idempotencyKey is still running. Call again with the same key in {wait} to get its result.
  placeholders: [retryAfter, wait]
upstream_limited:
  status: 200
  when: A service that this one depends on is limiting it.
  sentence: A service behind this one is limiting requests. Try again in {wait}.
  placeholders: [retryAfter, wait]
upstream_unavailable:
  status: 200
  when: A service that this one depends on is down.
  sentence: A service behind this one is not answering. Try again in {wait}.
  placeholders: [retryAfter, wait]
upstream_refused:
  status: 200
  feature: upstreams
  when: The service behind this one would not take the call. Its own words follow, fenced as untrusted text.
  sentence: "The service behind this one refused the call: {message} Deal with that cause before you call again."
  placeholders: [message]
upstream_misconfigured:
  status: 200
  feature: upstreams
  when: The service behind this one turns this server itself away. Only the operator can mend that.
  sentence: This server is not set up to reach the service behind it; your key and arguments are not the cause. Do not try again; report request {requestId}.
  placeholders: [requestId]
upstream_too_large:
  status: 200
  feature: upstreams
  when: The reply to a reading call is over the size that this server reads.
  sentence: The reply is over {maxReplyBytes} bytes, which is too large to pass on. Ask for less.
  placeholders: [maxReplyBytes]
upstream_unreadable:
  status: 200
  feature: upstreams
  when: The service behind this one took the call, and its reply does not fit the tool's output.
  sentence: The call was carried out, but its reply cannot be passed on, and nothing was charged. Do not repeat it; report request {requestId}.
  placeholders: [requestId]
missing_identity:
  status: 200
  feature: upstreams
  when: The service behind this one must be told something of the caller that this key does not give.
  sentence: This tool must pass on the caller's {value}, and this key has none that can be sent. Nothing was sent. Ask your user for another key.
  placeholders: [value]
file_too_large:
  status: 413 # a tool error when a handler stores it
  when: One file is too large.
  sentence: The file is over {maxFileSize}. Use a smaller one.
storage_full:
  status: 413 # likewise
  when: The account's files are at their quota.
  sentence: This would take the account past its {fileQuota} of files. Delete something first.
invalid_link:
  status: 404
  when: A file link or upload URL does not work, or no longer does.
  sentence: This link is wrong, has expired or has been used. Call the tool that gave it to get a new one.
internal:
  status: 200
  httpStatus: 500 # outside a tool call
  when: The server failed, or the tool ran out of time.
  sentence: The server failed to complete this call, and nothing was charged. Try once more; if it fails again, report request {requestId}.
  placeholders: [requestId]
