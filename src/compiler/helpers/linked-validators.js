/** @typedef {{ schemaPath: string }} Problem */
/** @typedef {((data: unknown, context?: object) => boolean) & { errors?: Problem[] | null }} Validator */
/** @typedef {(part: number, data: unknown, instancePath: string, schemaPath?: string) => Problem[]} Follow */

/**
 * One validator from those of a recursive schema's parts, the root first. A part checks each value once: alternatives
 * that lead to the same value would otherwise double the work at every level.
 * @param {((follow: Follow) => Validator)[]} creators
 */
export function linkedValidators(creators) {
  const MOST_PROBLEMS_REMEMBERED = 50_000
  /** @type {Map<unknown, Problem[]>[]} */
  let known = []
  let remembered = 0
  let calls = 0

  /** @type {Follow} */
  function follow(part, data, instancePath, schemaPath) {
    const call = ++calls
    const earlier = known[part]?.get(data)
    if (earlier) return earlier
    const check = parts[part]
    let problems = !check || check(data, { instancePath }) ? [] : (check.errors ?? [])
    // A value that led no deeper is as cheap to check again.
    if (calls > call && typeof data === 'object' && data !== null) {
      problems = [...new Set(problems)]
      remembered += problems.length
      known[part] ??= new Map()
      known[part].set(data, remembered > MOST_PROBLEMS_REMEMBERED ? problems.slice(0, 1) : problems)
    }
    // Those that a refusal may name are placed under the reference, which shows what alternative they are of.
    for (const problem of schemaPath ? problems.slice(0, 200) : []) {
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
      remembered = 0
    }
  }
  return validate
}
