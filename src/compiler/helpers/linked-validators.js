/** @typedef {{ schemaPath: string }} Problem */
/** @typedef {((data: unknown, context?: object) => boolean) & { errors?: Problem[] | null }} Validator */
/** @typedef {(part: number, data: unknown, instancePath: string, schemaPath?: string) => Problem[]} Follow */

/**
 * One validator from those of a recursive schema's parts, the root first. A part checks each value once: alternatives
 * that lead to the same value would otherwise double the work at every level.
 * @param {((follow: Follow) => Validator)[]} creators
 */
export function linkedValidators(creators) {
  /** @type {Map<unknown, Problem[]>[]} */
  let known = []

  /** @type {Follow} */
  function follow(part, data, instancePath, schemaPath) {
    known[part] ??= new Map()
    const earlier = known[part].get(data)
    if (earlier) return earlier
    const check = parts[part]
    const problems = !check || check(data, { instancePath }) ? [] : [...new Set(check.errors)]
    if (typeof data === 'object' && data !== null) known[part].set(data, problems)
    // Those that a refusal may name are placed under the reference, which shows what alternative they are of.
    for (const problem of schemaPath ? problems.slice(0, 50) : []) {
      problem.schemaPath = schemaPath + problem.schemaPath.slice(1)
    }
    return problems
  }

  /** @type {Validator[]} */
  const parts = creators.map((create) => create(follow))

  /** @type {Validator} */
  const validate = (data) => {
    try {
      validate.errors = follow(0, data, '')
      return validate.errors.length === 0
    } finally {
      known = []
    }
  }
  return validate
}
