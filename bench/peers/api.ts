// A small REST API. The account `account-N` has one note, `note-N`, and sees no other.
import { createServer } from 'node:http'

createServer(({ url, headers }, response) => {
  const id = String(headers['x-account']).replace('account-', 'note-')
  const isOwn = url === `/notes/${id}`
  const note = { id, text: 'Hello', createdAt: '2030-01-31T12:00:00Z', tags: ['home', 'urgent'], revision: 7 }
  const body = JSON.stringify(isOwn ? note : { message: 'There is no such note.' })
  response.writeHead(isOwn ? 200 : 404, { 'content-type': 'application/json', 'content-length': body.length })
  response.end(body)
}).listen(Number(process.env.PORT), '127.0.0.1')
