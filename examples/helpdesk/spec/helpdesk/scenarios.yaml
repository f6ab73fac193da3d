# yaml-language-server: $schema=../../../../spec/lintel.schema.json
scenarios:
  colleagues-share-a-ticket:
    - call: open_ticket
      with: { subject: "Test: export {unique}" }
      keep: { id: /id }
      expect: { /subject: "Test: export {unique}", /comments: [] }
    - call: whoami
      as: colleague
      keep: { user: /user }
    - call: comment_on_ticket
      as: colleague
      with: { ticketId: "{id}", text: "Test: on it." }
      expect: &comment { /id: "{id}", /comments: [{ author: "{user}", text: "Test: on it." }] }
    - call: get_ticket
      with: { ticketId: "{id}" }
      expect: *comment
    - call: search_tickets
      with: { query: "{unique}" }
      expect: { /tickets: [{ id: "{id}", subject: "Test: export {unique}" }] }

  only-its-organisation-deletes-a-ticket:
    - call: open_ticket
      with: { subject: "Test: a private matter" }
      keep: { id: /id }
    - { call: delete_ticket, as: other, with: { ticketId: "{id}" }, refused: not_found }
    - call: delete_ticket
      with: { ticketId: "{id}" }
    - { call: get_ticket, with: { ticketId: "{id}" }, refused: not_found }
