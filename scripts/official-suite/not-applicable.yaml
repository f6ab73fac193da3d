# What does not apply to a stateless server that offers only tools. These still run, and one that passes is an error.
server:
  # Resources
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - sep-2164-resource-not-found

  # Prompts and their completion
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - completion-complete

  # Log messages to the client
  - logging-set-level
  - tools-call-with-logging

  # Sessions: the suite warns when it gets no session id
  - server-sse-polling:server-sse-polling-session
  - server-sse-multiple-streams:server-sse-multiple-streams-session

  # Asking the client for something: sampling, elicitation, roots
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-request-state
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-missing-input-response
  - input-required-result-non-tool-request
  - input-required-result-result-type
  - input-required-result-tampered-state
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params

  # Arguments mirrored into headers, which the compiler refuses
  - http-custom-header-server-validation
