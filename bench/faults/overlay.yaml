# Limits that a few seconds of load reach, and that reopen within a fault.
limits:
  key-messages: { max: { roomy: 60, tight: 10 }, window: 2s }
  account-messages: { max: { roomy: 100, tight: 15 }, window: 2s }
