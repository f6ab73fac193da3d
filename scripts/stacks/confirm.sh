# What a `confirm` command can use, beside $URL, $KEY, $OTHER_KEY and $READ_KEY. The first command that fails ends it.
#
# A request is shaped by three variables, which one call can override: `key=$OTHER_KEY call list_notes`.
key=${KEY:-}        # empty for none
session=            # set by `open`
revision=2025-06-18 # empty for no version header

# http CURL_ARGS...: prints the answer with its status line and headers.
http() {
  local headers=(-H 'Accept: application/json, text/event-stream' -H 'Content-Type: application/json')
  if [[ $key && ${KEY_HEADER:-} ]]; then
    headers+=(-H "$KEY_HEADER: $key")
  elif [[ $key ]]; then
    headers+=(-H "Authorization: Bearer $key")
  fi
  [[ -z $session ]] || headers+=(-H "Mcp-Session-Id: $session")
  [[ -z $revision ]] || headers+=(-H "MCP-Protocol-Version: $revision")
  curl -q --silent --show-error --include --noproxy '*' --max-time 10 "${headers[@]}" "$@" "$URL" | tr -d '\r'
}

# post BODY [CURL_ARGS...]
post() { http --data-binary "$@"; }

# message METHOD [PARAMS] [ID]: prints a request.
message() { printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}' "${3:-1}" "$1" "${2:-"{}"}"; }

# rpc METHOD [PARAMS] [CURL_ARGS...]
rpc() { post "$(message "$1" "${2:-}")" "${@:3}"; }

# call TOOL [ARGUMENTS] [CURL_ARGS...]
call() { rpc tools/call "{\"name\":\"$1\",\"arguments\":${2:-"{}"}}" "${@:3}"; }

# batch COUNT METHOD [PARAMS]: one request that holds so many. Only 2025-03-26 has batches.
batch() {
  local id messages=() IFS=,
  for ((id = 1; id <= $1; id++)); do messages+=("$(message "$2" "${3:-}" "$id")"); done
  post "[${messages[*]}]"
}

# initialize [CURL_ARGS...]
initialize() {
  local params="{\"protocolVersion\":\"$revision\",\"capabilities\":{},\"clientInfo\":{\"name\":\"curl\",\"version\":\"1\"}}"
  session= revision= rpc initialize "$params" "$@"
}

# open [REVISION]: the handshake. Later requests are in its session, if the server gives one.
open() {
  revision=${1:-$revision}
  session=$(initialize | shows '"serverInfo"' | header mcp-session-id)
  post '{"jsonrpc":"2.0","method":"notifications/initialized"}' | status '2..'
}

# The rest read an answer. Each passes it on, so that they can be chained, or fails and shows it.
expect() {
  local answer
  answer=$(cat)
  if [[ $answer && $("${@:2}" <<<"$answer") ]]; then
    printf '%s\n' "$answer"
  else
    printf 'Expected %s, but got:\n%.1000s\n' "$1" "$answer" >&2
    return 1
  fi
}

# status PATTERN, shows PATTERN: extended regular expressions.
status() { expect "status $1" grep -E "^HTTP/[0-9.]+ ($1)"; }
shows() { expect "$1" grep -E -e "$1"; }

# header NAME: prints its value, or nothing.
header() { sed -n "s/^$1: *//Ip"; }

# answers_cross: whether $OTHER_KEY gets the answer to a call of $KEY's that has the same id and is under way.
answers_cross() {
  local attempt
  call create_note '{"text":"Only for acme"}' | shows 'n_[0-9]+'
  for attempt in {1..10}; do
    call list_notes '{}' --max-time 1 &>/dev/null &
    if key=$OTHER_KEY call list_notes '{}' --max-time 1 | shows 'Only for acme'; then return; fi
  done
  return 1
}
