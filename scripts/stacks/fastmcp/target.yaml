url: ${STACK_URL}
contract: ./contract.yaml
auth: { header: X-API-Key }
allow: { writes: true }
keys:
  primary: test-key-acme-full
  other: test-key-globex-full
  scoped:
    - { token: test-key-acme-read, scopes: [notes:read] }
  expired: test-key-acme-expired
