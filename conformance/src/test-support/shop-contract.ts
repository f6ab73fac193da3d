const object = (properties) => ({ type: 'object', properties, additionalProperties: false })
const payment = { maxCredits: { type: 'integer', minimum: 0 }, idempotencyKey: { type: 'string' } }
const rows = { rows: { type: 'integer', minimum: 1, maximum: 50 } }

export const SENTENCES = {
  unauthorized: 'That key is not valid.',
  malformed_json: 'That is not JSON.',
  method_not_found: 'There is no such method.',
  unknown_tool: 'There is no such tool.',
  invalid_arguments: 'The input is not valid.',
  internal: 'Something went wrong on our side.',
  over_max_credits: 'This costs more than maxCredits.',
  low_balance: 'The balance is too low.',
  daily_limit: 'The daily limit is reached.',
  spending_limit: 'The limit on spending is reached.',
  too_many_running: 'Too much is running.',
  not_in_plan: 'The plan has none of that.',
}

/** A server that sells work: `render` is slow and free, `report` has a price, and `export` is metered. */
export function shopContract({ credits, ...changes } = {}) {
  return {
    lintel: 1,
    name: 'shop-mcp',
    protocols: ['2025-11-25'],
    http: { requestId: 'X-Request-Id' },
    plans: ['free', 'pro'],
    limits: {},
    credits: { balance: { tool: 'get_credits', at: '/balance' }, idempotency: true, chargeMeta: true, ...credits },
    tools: {
      get_credits: { kind: 'reading', input: object({}), example: {} },
      render: { kind: 'reading', input: object(rows), example: { rows: 1 } },
      report: { kind: 'acting', input: object(payment), example: {}, paid: { price: 3 } },
      export: {
        kind: 'acting',
        input: object({ ...rows, ...payment }),
        example: { rows: 4 },
        paid: { metered: true, exampleCost: 4 },
      },
    },
    errorCodes: true,
    sentences: SENTENCES,
    ...changes,
  }
}

/** The set of fixtures. Each key also says which account it is of, and what that starts with. */
export function shopKeys({ limits }) {
  const keysOf = (account, plan, users, traits) =>
    users.map((user, index) => ({ token: `key-${account}-${index}`, account, plan, user, bought: 1000, ...traits }))
  const onEachPlan = (make) => ['free', 'pro'].flatMap(make)
  const ofCredits = Object.keys(limits).filter((name) => limits[name].counts === 'credits')
  return {
    primary: keysOf('acme', 'free', ['ann', 'ann', 'bob']),
    other: keysOf('globex', 'pro', ['ann', 'ann', 'bob']),
    spender: ofCredits.flatMap((limit) =>
      onEachPlan((plan) => keysOf(`${limit}-${plan}`, plan, ['ann', 'ann', 'bob'], { limit })),
    ),
    allowanceOnly: onEachPlan((plan) => keysOf(`new-${plan}`, plan, ['ann'], { bought: 0 })),
    defaultDaily: keysOf('daily', 'free', ['ann'], { hasDailyDefault: true })[0],
  }
}
