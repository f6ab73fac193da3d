/** The `mcpServers` form that most MCP clients read. */
export function clientConfiguration(name: string, url: string, token: string): string {
  const server = { type: 'http', url, headers: { Authorization: `Bearer ${token}` } }
  return JSON.stringify({ mcpServers: { [name]: server } }, null, 2)
}
