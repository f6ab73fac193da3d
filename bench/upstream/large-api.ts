// An OpenAPI file with the proportions of GitHub's: many kinds of thing, whose replies hold the same few objects.

type Schema = Record<string, unknown>

const WORDS = (
  'account address alert amount archive author balance branch budget campaign channel charge comment contact coupon ' +
  'customer delivery deposit device discount document domain event export folder invoice label ledger license member ' +
  'message order owner payment policy product project receipt region release report review schedule session ticket'
).split(' ')

const ref = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` })
const listOf = (items: Schema): Schema => ({ type: 'array', items })
const json = (schema: Schema): Schema => ({ content: { 'application/json': { schema } } })

/** Draws from a seeded sequence, so that every run imports the same file. */
class Inventor {
  constructor(private state: number) {}

  between(least: number, most: number): number {
    this.state = (this.state * 48_271) % 2_147_483_647
    return least + (this.state % (most - least + 1))
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item
  }

  words(count: number): string[] {
    return Array.from({ length: count }, () => this.pick(WORDS))
  }

  sentence(least = 5, most = 18): string {
    return `The ${this.words(this.between(least, most)).join(' ')}.`
  }

  field(): Schema {
    const form = this.pick<() => Schema>([
      () => ({ type: 'string' }),
      () => ({ type: 'string', nullable: true }),
      () => ({ type: 'string', maxLength: this.between(20, 5000) }),
      () => ({ type: 'string', format: this.pick(['date-time', 'uri', 'email']) }),
      () => ({ type: 'string', enum: [...new Set(this.words(this.between(2, 8)))] }),
      () => ({ type: 'integer', minimum: 0 }),
      () => ({ type: 'boolean' }),
      () => listOf({ type: 'string' }),
    ])
    return { ...form(), description: this.sentence() }
  }

  fields(count: number): Record<string, Schema> {
    const fields: Record<string, Schema> = {}
    while (Object.keys(fields).length < count) fields[this.words(2).join('_')] = this.field()
    return fields
  }

  object(count: number, more: Record<string, Schema> = {}): Schema {
    const properties = { ...this.fields(count), ...more }
    return { type: 'object', description: this.sentence(), required: Object.keys(properties).slice(0, 3), properties }
  }
}

function commonSchemas(invent: Inventor): Record<string, Schema> {
  return {
    user: invent.object(20),
    tag: invent.object(7),
    team: invent.object(15, { lead: ref('user') }),
    workspace: invent.object(70, { owner: ref('user'), team: ref('team'), limits: invent.object(8) }),
    problem: invent.object(3),
  }
}

/** Five operations on one kind of thing. Their inputs have from 5 to 50 fields, and no two are alike. */
function pathsOf(kind: string, invent: Inventor): Schema {
  const inPath = (name: string): Schema => ({ name, in: 'path', required: true, schema: { type: 'string' } })
  const inQuery = (count: number): Schema[] =>
    Object.entries(invent.fields(count)).map(([name, { description, ...schema }]) => ({
      name,
      in: 'query',
      description,
      schema,
    }))
  const operation = (verb: string, reply: Schema | undefined, rest: Schema): Schema => ({
    operationId: `${verb}_${kind}`,
    summary: `${verb} ${kind}`,
    description: invent.sentence(20, 60),
    responses: {
      [reply ? 200 : 204]: { description: 'Done.', ...(reply && json(reply)) },
      404: { description: 'Not found.', ...json(ref('problem')) },
    },
    ...rest,
  })
  const body = (): Schema => ({ requestBody: { required: true, ...json(invent.object(invent.between(5, 48))) } })
  return {
    [`/workspaces/{workspace_id}/${kind}`]: {
      parameters: [inPath('workspace_id')],
      get: operation('list', listOf(ref(kind)), { parameters: inQuery(invent.between(4, 12)) }),
      post: operation('create', ref(kind), body()),
    },
    [`/workspaces/{workspace_id}/${kind}/{id}`]: {
      parameters: [inPath('workspace_id'), inPath('id')],
      get: operation('get', ref(kind), { parameters: inQuery(3) }),
      patch: operation('update', ref(kind), body()),
      delete: operation('delete', undefined, { parameters: inQuery(3) }),
    },
  }
}

/** `operations` is a multiple of five. A reply has some 250 fields once its references are followed. */
export function largeApi(operations: number): object {
  const invent = new Inventor(17)
  const schemas = commonSchemas(invent)
  const paths: Schema = {}
  for (let number = 0; number < operations / 5; number++) {
    const kind = `${invent.pick(WORDS)}${number}`
    schemas[kind] = invent.object(invent.between(10, 40), {
      creator: ref('user'),
      assignees: listOf(ref('user')),
      reviewer: { anyOf: [ref('user'), ref('team')] },
      tags: listOf(ref('tag')),
      workspace: ref('workspace'),
      settings: invent.object(invent.between(3, 10)),
    })
    Object.assign(paths, pathsOf(kind, invent))
  }
  const info = { title: 'Large API', version: '1.0.0' }
  return { openapi: '3.0.3', info, servers: [{ url: 'https://api.example.com' }], paths, components: { schemas } }
}
