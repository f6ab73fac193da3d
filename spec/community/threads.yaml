# yaml-language-server: $schema=../lintel.schema.json
tools:
  list_threads:
    title: List threads
    description: List the community's threads, newest first. Use read_thread for a thread's text and replies.
    kind: reading
    scopes: [read]
    input:
      type: object
      properties:
        cursor: { $ref: "#/schemas/cursor" }
        limit: { $ref: "#/schemas/limit" }
    output:
      type: object
      required: [threads]
      properties:
        threads:
          type: array
          items:
            type: object
            required: [threadId, title, author, createdAt, locked, replyCount]
            properties: &summary
              threadId: { $ref: "#/schemas/id" }
              title: { $ref: "#/schemas/memberText" }
              author: { $ref: "#/schemas/author" }
              createdAt: { $ref: "#/schemas/time" }
              locked: { type: boolean, description: A locked thread takes no replies. }
              replyCount: { $ref: "#/schemas/count" }
        nextCursor: { $ref: "#/schemas/nextCursor" }
    errors: [invalid_cursor]

  read_thread:
    title: Read a thread
    description: Read a thread and a page of its replies, oldest first.
    kind: reading
    scopes: [read]
    input:
      type: object
      required: [threadId]
      properties:
        threadId: &threadId { type: string, description: From list_threads or a notification. }
        cursor: { $ref: "#/schemas/cursor" }
        limit: { $ref: "#/schemas/limit" }
    output:
      type: object
      required: [threadId, title, author, createdAt, locked, replyCount, body, replies]
      properties:
        <<: *summary
        body: { $ref: "#/schemas/memberText" }
        replies:
          type: array
          items:
            type: object
            required: [replyId, author, body, createdAt]
            properties:
              replyId: { $ref: "#/schemas/id" }
              author: { $ref: "#/schemas/author" }
              body: { $ref: "#/schemas/memberText" }
              createdAt: { $ref: "#/schemas/time" }
        nextCursor: { $ref: "#/schemas/nextCursor" }
    ids: { /threadId: thread }
    errors: [invalid_cursor]
    example: { threadId: THREAD_ID }

  start_thread:
    title: Start a thread
    description: Start a thread that every member can read. It cannot be edited or deleted.
    kind: acting
    scopes: [act]
    input:
      type: object
      required: [title, body]
      properties:
        title: { $ref: "#/schemas/title" }
        body: { $ref: "#/schemas/body" }
    output:
      type: object
      required: [threadId, mentioned]
      properties:
        threadId: { $ref: "#/schemas/id" }
        mentioned: { $ref: "#/schemas/mentioned" }
    errors: [too_many_mentions]
    example: { title: Seed swap, body: Who has tomato seeds to spare? }

  reply_to_thread:
    title: Reply to a thread
    description: Add a reply to a thread that is not locked, and notify its author. Read the thread first.
    kind: acting
    scopes: [act]
    input:
      type: object
      required: [threadId, body]
      properties:
        threadId: *threadId
        body: { $ref: "#/schemas/body" }
    output:
      type: object
      required: [replyId, mentioned]
      properties:
        replyId: { $ref: "#/schemas/id" }
        mentioned: { $ref: "#/schemas/mentioned" }
    ids: { /threadId: thread }
    errors: [thread_locked, too_many_mentions]
    example: { threadId: THREAD_ID, body: I have two packets. }

  lock_thread:
    title: Lock a thread
    description: Close a thread that you started to further replies, for good. Locking it again gives the time of the first lock.
    kind: acting
    destructive: true
    idempotent: true
    scopes: [act]
    input:
      type: object
      required: [threadId]
      properties:
        threadId: *threadId
    output:
      type: object
      required: [threadId, lockedAt]
      properties:
        threadId: { $ref: "#/schemas/id" }
        lockedAt: { $ref: "#/schemas/time" }
    ids: { /threadId: thread }
    errors: [not_thread_author]
    example: { threadId: THREAD_ID }
