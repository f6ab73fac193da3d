# yaml-language-server: $schema=../lintel.schema.json
schemas:
  id: { type: string, format: uuid }
  time: { type: string, format: date-time, description: In UTC. }
  count: { type: integer, minimum: 0 }
  choice: { type: string, enum: ["yes", "no", abstain] }
  memberText: { type: string, x-untrusted: true }
  author:
    description: The writer's username, or null if they have left the community.
    type: [string, "null"]
    x-untrusted: true

  title:
    description: A short heading. It must not be blank.
    type: string
    minLength: 1
    maxLength: 200
    pattern: '\S'
  body:
    description: >-
      Plain text, not blank. Write @username to notify a member, or @"user name" if the name has spaces or unusual
      punctuation. A bare name is letters, digits and _, with . + @ or - between them, and is matched as get_member does.
      An @ within a word or a link mentions nobody. A title can mention too.
    type: string
    minLength: 1
    maxLength: 10000
    pattern: '\S'
  mentioned:
    description: The other members whom the title or body mentions, each once, in any order. Each was notified; a name that is not here matched nobody.
    type: array
    items: { $ref: "#/schemas/memberText" }

  cursor:
    description: The nextCursor of the page before. Leave it out for the first page. It stays good if the limit or a filter changes.
    type: string
    maxLength: 200
  limit:
    description: The most items in the page.
    type: integer
    minimum: 1
    maximum: 100
    default: 20
  nextCursor:
    description: Send it as cursor to get the next page. The last page has none.
    type: string
