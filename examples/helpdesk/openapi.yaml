openapi: 3.0.3
info:
  title: Helpdesk
  version: 1.0.0
  description: Read and answer your organisation's support tickets.
servers:
  - url: http://127.0.0.1:4000
security:
  - customerKey: []
  - serviceToken: []
paths:
  /tickets:
    get:
      operationId: searchTickets
      summary: Finds the 20 newest tickets whose subject holds a text.
      parameters:
        - { name: query, in: query, schema: { type: string, maxLength: 200 } }
      responses:
        "200":
          description: The tickets.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Ticket" } }
    post:
      operationId: openTicket
      summary: Opens a ticket.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Ticket" }
      responses:
        "200": { $ref: "#/components/responses/Ticket" }
  /tickets/{id}:
    parameters:
      - $ref: "#/components/parameters/TicketId"
    get:
      operationId: getTicket
      summary: Reads a ticket with its comments.
      responses:
        "200": { $ref: "#/components/responses/Ticket" }
    delete:
      operationId: deleteTicket
      summary: Deletes a ticket for good.
      responses:
        "204": { description: It is deleted. }
  /tickets/{id}/comments:
    parameters:
      - $ref: "#/components/parameters/TicketId"
    post:
      operationId: commentOnTicket
      summary: Adds a comment to a ticket.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Comment" }
      responses:
        "200": { $ref: "#/components/responses/Ticket" }
components:
  securitySchemes:
    customerKey: { type: apiKey, in: header, name: X-API-Key }
    serviceToken: { type: http, scheme: bearer, description: X-Org names the organisation to act for. }
  parameters:
    TicketId: { name: id, in: path, required: true, schema: { type: string, maxLength: 100 } }
  responses:
    Ticket:
      description: The ticket.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Ticket" }
  schemas:
    Comment:
      type: object
      required: [author, text]
      properties:
        author: { type: string, readOnly: true }
        text: { type: string, minLength: 1, maxLength: 2000 }
    Ticket:
      type: object
      required: [id, subject, comments]
      properties:
        id: { type: string, format: uuid, readOnly: true }
        subject: { type: string, minLength: 1, maxLength: 2000 }
        comments: { type: array, readOnly: true, items: { $ref: "#/components/schemas/Comment" } }
