import { anonymousKeyOf } from '../config/anonymous.js'
import { takesKeys } from '../config/target.js'
import { counted } from '../config/units.js'
import { listOf } from '../json.js'
import { type Page, pagesOfTools } from '../run/catalog.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { isHiddenFrom } from '../run/scopes.js'
import { advise, declared, demand } from '../verdict.js'
import { answerIn, MODERN, request, resultIn } from '../wire/messages.js'

const INVALID_PARAMS = -32602

const namesOn = (pages: Page[]): string[] => pages.flatMap(({ tools }) => tools.map(({ name }) => name))

/** The revision in use, and the newest one too, whose lists have cache hints. */
async function eras(run: Run): Promise<string[]> {
  const hasModern = (await run.revisions()).includes(MODERN)
  return [...new Set([run.client.revision, ...(hasModern ? [MODERN] : [])])]
}

function demandExactly(pages: Page[], expected: string[], whose: string): void {
  const [names, last] = [namesOn(pages), pages.at(-1)?.reply]
  const twice = names.find((name, index) => names.indexOf(name) !== index)
  demand(!twice, 'each tool once over all pages', last, `${twice} twice`)
  const missing = expected.filter((name) => !names.includes(name))
  demand(missing.length === 0, `every tool ${whose}`, last, `a list without ${missing.slice(0, 5).join(', ')}`)
  const extra = names.filter((name) => !expected.includes(name))
  demand(extra.length === 0, `only the tools ${whose}`, last, `a list with ${extra.slice(0, 5).join(', ')}`)
}

export const pagesCheck = defineChecks(
  {
    id: 'tools.pages',
    rule: 'The pages of tools/list hold every tool once, whichever instance gives them, and a made-up cursor is refused.',
    needs: 'toolList, or a list with pages',
  },
  (run) => {
    declared(run.contract.toolList ?? run.pageCount > 1, 'toolList')
    return eras(run)
  },
  async (run, revision) => {
    const { contract, client, target } = run
    // A cursor may belong to its session, and a session to its instance.
    const hasSessions = (await client.sessions.shared({ key: target.key, revision })).id !== undefined
    const pages = await pagesOfTools(client, { key: target.key, revision }, hasSessions ? [target.url] : target.urls)
    const all = run.tools.filter((tool) => !isHiddenFrom(run, target.key, tool)).map(({ name }) => name)
    demandExactly(pages, all, 'of the server')
    const { pageSize = Infinity } = contract.toolList ?? {}
    const scopeOf = ({ reply }: Page): unknown => resultIn(reply)?.cacheScope
    for (const page of pages) {
      const { tools, reply } = page
      demand(tools.length <= pageSize, `at most ${counted(pageSize, 'tool')} on a page`, reply, String(tools.length))
      demand(scopeOf(page) === scopeOf(pages[0] as Page), 'the same cacheScope on every page', reply)
    }
    const reply = await run.send({ revision, body: request('tools/list', { cursor: 'no-such-cursor' }) })
    const insist: typeof advise = contract.toolList ? demand : advise
    insist(answerIn(reply)?.error?.code === INVALID_PARAMS, `the error ${INVALID_PARAMS} for a made-up cursor`, reply)
    return `Read ${counted(pages.length, 'page')}.`
  },
)

export const shownToolsCheck = defineChecks(
  {
    id: 'scopes.tool-list',
    rule: 'With show: allowed, a key or an anonymous caller is listed just the tools of its scopes, in a list that no cache may share. With all, every tool.',
    needs: 'toolList.show; keys.scoped',
  },
  (run) => {
    const show = declared(run.contract.toolList?.show, 'toolList.show')
    declared(
      run.tools.some(({ declared }) => declared?.scopes?.length),
      'scopes',
    )
    // Without such a key, only a list that differs by key is left unproved.
    if (show === 'allowed' && takesKeys(run.target)) run.keyFor('scoped')
    return [...run.target.keys.scoped, ...listOf(anonymousKeyOf(run.contract))].map((key) => ({ name: key.label, key }))
  },
  async (run, { key }) => {
    const showsAll = run.contract.toolList?.show === 'all'
    const shown = run.tools.filter((tool) => !isHiddenFrom(run, key, tool)).map(({ name }) => name)
    // Where the contract does not give a tool's scopes, any key may see it or not.
    const isUnknown = (name: string): boolean => !showsAll && run.contract.tools[name]?.scopes === undefined
    for (const revision of await eras(run)) {
      const pages = await pagesOfTools(run.client, { key, revision })
      const names = namesOn(pages)
      const expected = shown.filter((name) => !isUnknown(name) || names.includes(name))
      demandExactly(pages, expected, showsAll ? 'of the server' : `that ${key.label} may call`)
      for (const { reply } of showsAll ? [] : pages) {
        demand(resultIn(reply)?.cacheScope !== 'public', 'cacheScope: private for a list that differs by key', reply)
      }
    }
  },
)
