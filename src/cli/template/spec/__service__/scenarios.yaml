# yaml-language-server: $schema=../../node_modules/lintel/spec/lintel.schema.json
# What the tools must do. `npm test` and the conformance kit run these, and the tools page shows them as examples.
scenarios:
  a-note-is-kept-until-it-is-deleted:
    - call: create_note
      with: { text: Buy milk. }
      keep: { id: /noteId } # From here on, {id} stands for this value.
    - call: get_note
      with: { noteId: "{id}" }
      expect: { /noteId: "{id}", /text: Buy milk. }
    - call: list_notes
      expect: { /notes/*: { noteId: "{id}", text: Buy milk. } }
    - note: Another account cannot tell that the note exists.
      call: get_note
      as: other
      with: { noteId: "{id}" }
      refused: not_found
    - call: delete_note
      with: { noteId: "{id}" }
      expect: { /noteId: "{id}" }
    - call: list_notes
      lacks: { /notes/*/noteId: "{id}" }

  a-summary-costs-two-credits:
    - call: get_credits
      keep: { before: /balance }
    - call: create_note
      with: { text: Buy milk today. The shop closes at six. }
      keep: { id: /noteId }
    - call: summarize_note
      with: { noteId: "{id}", maxCredits: 2 }
      expect: { /summary: Buy milk today. }
    - call: get_credits
      expect: { /balance: "{before - 2}" }

  a-refused-summary-is-free:
    - call: get_credits
      keep: { before: /balance }
    - call: create_note
      with: { text: Milk. }
      keep: { id: /noteId }
    - call: summarize_note
      with: { noteId: "{id}", maxCredits: 2 }
      refused: note_too_short
      says: { least: 3 }
    - call: get_credits
      expect: { /balance: "{before}" }

  a-new-account-is-empty:
    - { call: get_credits, as: newcomer, expect: { /balance: 0 } }
    - { call: list_notes, as: newcomer, expect: { /notes: [] } }

  a-summary-needs-credits:
    - call: get_credits
      as: noCredits
      keep: { balance: /balance }
    - call: create_note
      as: noCredits
      with: { text: Buy milk today. }
      keep: { id: /noteId }
    - call: summarize_note
      as: noCredits
      with: { noteId: "{id}", maxCredits: 2 }
      refused: low_balance
      says: { available: "{balance}" }
