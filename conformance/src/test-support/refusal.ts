/** A deliberate no from a tool of the notes server. */
export class Refusal extends Error {}
