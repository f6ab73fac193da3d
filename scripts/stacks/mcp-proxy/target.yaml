url: ${STACK_URL}
contract: ./contract.yaml
auth: { header: X-API-Key }
allow: { writes: true }
keys:
  primary: test-key-acme-full
