# yaml-language-server: $schema=../lintel.schema.json
tools:
  whoami:
    title: Who am I
    description: Show the member you act for, what this key may do, and how many notifications are unread.
    kind: reading
    scopes: [read]
    output:
      type: object
      required: [memberId, username, scopes, unreadNotifications]
      properties:
        memberId: { $ref: "#/schemas/id" }
        username: { type: string }
        scopes: { type: array, items: { type: string }, description: "The key's scopes, in any order." }
        unreadNotifications: { $ref: "#/schemas/count" }

  get_member:
    title: Look up a member
    description: Find a member by username, and see how much they have posted.
    kind: reading
    scopes: [read]
    input:
      type: object
      required: [username]
      properties:
        username:
          description: With or without the @. Case matters only between names that differ in nothing else.
          type: string
          minLength: 1
          maxLength: 256
    output:
      type: object
      required: [memberId, username, threadCount, replyCount, proposalCount]
      properties:
        memberId: { $ref: "#/schemas/id" }
        username: { $ref: "#/schemas/memberText" }
        threadCount: { $ref: "#/schemas/count", description: The threads that they started. }
        replyCount: { $ref: "#/schemas/count", description: "The replies that they wrote, in any thread." }
        proposalCount: { $ref: "#/schemas/count", description: The proposals that they opened. }
    errors: [unknown_member]
    example: { username: demo }
