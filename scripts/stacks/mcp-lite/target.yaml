url: ${STACK_URL}
contract: ./contract.yaml
auth: none
allow: { writes: true }
