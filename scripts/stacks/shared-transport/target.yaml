url: ${STACK_URL}
contract: ./contract.yaml
timeout: 3s # a call whose answer went to another caller never ends
allow: { writes: true }
keys:
  primary: test-key-acme-full
  other: test-key-globex-full
  scoped:
    - { token: test-key-acme-read, scopes: [notes:read] }
  expired: test-key-acme-expired
