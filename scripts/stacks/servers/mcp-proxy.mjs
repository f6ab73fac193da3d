// mcp-proxy --apiKey, which puts every session on one stdio server. It has one key, and so one account.
import { HOST, PORT } from './common/address.mjs'
import { runCommand, stdioCommand } from './common/gateway.mjs'

await runCommand('mcp-proxy/dist/bin/mcp-proxy.mjs', [
  `--host=${HOST}`,
  `--port=${PORT}`,
  '--apiKey=test-key-acme-full',
  '--',
  ...stdioCommand('notes'),
])
