# yaml-language-server: $schema=../lintel.schema.json
http:
  maxBodyBytes: 256 KiB
  maxBatch: 10
  accept: strict

missingScope: http

limits:
  key-messages: { counts: messages, per: key, max: 120, window: 60s }
  account-messages: { counts: messages, per: account, max: 240, window: 60s }
