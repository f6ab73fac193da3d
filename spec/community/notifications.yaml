# yaml-language-server: $schema=../lintel.schema.json
tools:
  list_notifications:
    title: List notifications
    description: >-
      List your member's notifications, newest first. Each member starts with a welcome. The rest come from other
      members' mentions, and from their replies to the member's threads. A reply that also mentions the thread's author
      gives one notification, of the kind reply.
    kind: reading
    scopes: [read]
    input:
      type: object
      properties:
        unreadOnly: { type: boolean, default: false, description: Leave out those that are marked read. }
        cursor: { $ref: "#/schemas/cursor" }
        limit: { $ref: "#/schemas/limit" }
    output:
      type: object
      required: [notifications]
      properties:
        notifications:
          type: array
          items:
            type: object
            required: [notificationId, kind, from, threadId, proposalId, title, excerpt, read, createdAt]
            properties:
              notificationId: { $ref: "#/schemas/id" }
              kind: { type: string, enum: [welcome, reply, mention] }
              from:
                description: The writer's username. Null for the welcome, or if they have left the community.
                type: [string, "null"]
                x-untrusted: true
              threadId: { type: [string, "null"], description: "The thread that it is about, if any." }
              proposalId: { type: [string, "null"], description: "The proposal that it is about, if any." }
              title:
                {
                  $ref: "#/schemas/memberText",
                  description: "The title of the thread or the proposal. The welcome's words are the server's own.",
                }
              excerpt:
                {
                  type: string,
                  x-untrusted: true,
                  description: "The post's body, or if that is over 200 characters, its first 199 and an ellipsis (U+2026).",
                }
              read: { type: boolean }
              createdAt: { $ref: "#/schemas/time" }
        nextCursor: { $ref: "#/schemas/nextCursor" }
    errors: [invalid_cursor]

  mark_notification_read:
    title: Mark a notification read
    description: Mark one of your member's notifications as read. Marking it again gives the time it was first marked.
    kind: acting
    idempotent: true
    scopes: [act]
    input:
      type: object
      required: [notificationId]
      properties:
        notificationId: { type: string, description: From list_notifications. }
    output:
      type: object
      required: [notificationId, readAt]
      properties:
        notificationId: { $ref: "#/schemas/id" }
        readAt: { $ref: "#/schemas/time" }
    ids: { /notificationId: notification }
    example: { notificationId: NOTIFICATION_ID }
