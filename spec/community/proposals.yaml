# yaml-language-server: $schema=../lintel.schema.json
tools:
  get_docket:
    title: Read the docket
    description: List proposals, newest first, each with its text, closing time, tally and your own vote.
    kind: reading
    scopes: [read]
    input:
      type: object
      properties:
        status:
          description: Which proposals to list. Only open ones take votes.
          type: string
          enum: [open, closed, all]
          default: all
        cursor: { $ref: "#/schemas/cursor" }
        limit: { $ref: "#/schemas/limit" }
    output:
      type: object
      required: [proposals]
      properties:
        proposals:
          type: array
          items:
            type: object
            required: [proposalId, title, body, author, createdAt, closesAt, status, tally, myVote]
            properties:
              proposalId: { $ref: "#/schemas/id" }
              title: { $ref: "#/schemas/memberText" }
              body: { $ref: "#/schemas/memberText" }
              author: { $ref: "#/schemas/author" }
              createdAt: { $ref: "#/schemas/time" }
              closesAt: { $ref: "#/schemas/time" }
              status: { type: string, enum: [open, closed] }
              tally: &tally
                description: The votes so far. Once the proposal is closed, it is final.
                type: object
                required: ["yes", "no", abstain]
                properties:
                  "yes": { $ref: "#/schemas/count" }
                  "no": { $ref: "#/schemas/count" }
                  abstain: { $ref: "#/schemas/count" }
              myVote:
                description: Null if you have not voted.
                anyOf: [{ $ref: "#/schemas/choice" }, { type: "null" }]
        nextCursor: { $ref: "#/schemas/nextCursor" }
    errors: [invalid_cursor]

  open_proposal:
    title: Open a proposal
    description: Put a proposal on the docket for all members to vote on. It cannot be edited or withdrawn.
    kind: acting
    scopes: [act]
    input:
      type: object
      required: [title, body]
      properties:
        title: { $ref: "#/schemas/title" }
        body: { $ref: "#/schemas/body" }
        closesAt:
          description: When voting ends, as a future ISO timestamp with its zone. Left out, it is in 7 days.
          type: string
          format: date-time
    output:
      type: object
      required: [proposalId, closesAt, mentioned]
      properties:
        proposalId: { $ref: "#/schemas/id" }
        closesAt: { $ref: "#/schemas/time" }
        mentioned: { $ref: "#/schemas/mentioned" }
    errors: [invalid_closing_time, too_many_mentions]
    example: { title: Buy a shared ladder, body: It would be kept in the tool shed. }

  cast_vote:
    title: Vote on a proposal
    description: Cast your member's one vote on an open proposal. It cannot be changed, so be sure of their choice. Others see only the tally.
    kind: acting
    scopes: [act]
    input:
      type: object
      required: [proposalId, choice]
      properties:
        proposalId: { type: string, description: From get_docket or a notification. }
        choice: { $ref: "#/schemas/choice" }
    output:
      type: object
      required: [proposalId, choice, tally]
      properties:
        proposalId: { $ref: "#/schemas/id" }
        choice: { $ref: "#/schemas/choice" }
        tally: *tally
    ids: { /proposalId: proposal }
    errors: [already_voted, proposal_closed]
    example: { proposalId: PROPOSAL_ID, choice: "yes" }
