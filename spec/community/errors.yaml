# yaml-language-server: $schema=../lintel.schema.json
errors:
  unknown_member:
    when: The username matches no member, or matches several that differ only in case.
    sentence: No member has the username {username}. Copy it exactly from a thread, a proposal or a notification.
  invalid_cursor:
    when: The cursor did not come from this list, or came from another thread's replies.
    sentence: That cursor is not one of this list's. Send the nextCursor of the page before, or leave it out to start again.
  thread_locked:
    when: The thread's author has locked it. A lock is permanent. The time is the lockedAt that lock_thread gave.
    sentence: This thread was locked at {lockedAt} and takes no more replies. Start a new thread to carry on.
  not_thread_author:
    when: The thread is another member's.
    sentence: Only the member who started this thread can lock it, and it is unchanged. Ask them in a reply instead.
  too_many_mentions:
    when: One post mentions more than 10 other members. A name that matches nobody does not count.
    sentence: This mentions {count} members, and the most is {max}. Nothing was posted. Mention fewer and call again.
  invalid_closing_time:
    when: closesAt has passed, or is not a time that can be kept, such as a leap second or one after the year 9999.
    sentence: The proposal was not opened, because closesAt is not a usable time in the future. Send a later one in UTC, as YYYY-MM-DDThh:mm:ssZ, or leave it out.
  already_voted:
    when: The member has voted on this proposal, with this key or another.
    sentence: You have already voted on this proposal, and a vote cannot be changed. Do not send it again; get_docket shows it as myVote.
  proposal_closed:
    when: The proposal's closing time has come, whether or not the member has voted. The time is its closesAt, written as get_docket writes it.
    sentence: This proposal closed at {closedAt}, so the vote was not counted. Call get_docket with status "open" for those that still take votes.

sentences:
  unauthorized: "The key is missing or not valid, or its member's passport has lapsed and the account is no longer verified. Stop, and ask the member to check both: a new key does not mend a passport. Send a key as Authorization: Bearer KEY."
  insufficient_scope: This {holder} lacks the scope {scope}, which {tool} needs, so nothing was done. A read-only {holder} cannot act. {remedy}
  rate_limited: The {limit} limit of {max} {counts} per {window} for this {per} is reached. Try again shortly, in {wait}.
  not_found: That {resource} was not found. Use an id from list_threads, get_docket or your own list_notifications.
  internal: The server failed to complete this call. Read to see whether it took effect, then try once more; if it fails again, report request {requestId}.
