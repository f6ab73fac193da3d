import { withMarker } from '../generate/variations.js'
import { batchRevision } from '../run/batching.js'
import type { CallOptions } from '../run/callers/sender.js'
import { listTools } from '../run/catalog.js'
import { defineCheck, defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { keysLacking, lacksScope } from '../run/scopes.js'
import { isPersonal, isPrivate } from '../run/visibility.js'
import type { Tool } from '../tools/tool.js'
import { advise, declared, demand, orSkip, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { answerIn, isRefusal, isToolError, request, succeeded, wordsOf } from '../wire/messages.js'
import { demandFamilyUnchanged } from './children.js'
import { assertHasSessions } from './sessions.js'
import { demandUnchanged, STRAY_MARKER } from './snapshot.js'

const SCOPE_WORDS = /scope|permi|allow|read.only|forbid|authori[sz]|privilege/i
const CALL_ID = 'scoped-call'

interface Way extends CallOptions {
  /** Sends the id of a session that a key with every scope has opened. */
  borrows?: boolean
}

/** The tools that some key could be refused. Where every scope implies a tool's own, none could. */
function guardedTools(run: Run): Tool[] {
  const scopes = [...Object.keys(run.contract.scopes), ...run.tools.flatMap((tool) => tool.declared?.scopes ?? [])]
  declared(scopes.length > 0, 'scopes')
  const refusable = (tool: Tool): boolean => scopes.some((scope) => lacksScope(run, [scope], tool))
  return run.tools.filter((tool) => refusable(tool) || keysLacking(run, tool).length > 0)
}

/** Calls the tool with each key that lacks its scope. It demands a refusal that did nothing, and gives the replies. */
async function callWithoutScope(run: Run, tool: Tool, { borrows, ...options }: Way = {}): Promise<Reply[]> {
  const keys = keysLacking(run, tool)
  run.keyFor('scoped')
  if (keys.length === 0) throw new Skip(`Needs a key in keys.scoped without ${tool.declared?.scopes}.`, 'key')
  const replies: Reply[] = []
  for (const key of keys) {
    const holder = run.holderOf(key)
    const input = withMarker(tool, await holder.resources.inputFor(tool, { lean: true }), STRAY_MARKER)
    const call = async (): Promise<Reply> => {
      const session = borrows ? await run.client.sessions.open({ key: holder.key }) : undefined
      const reply = await holder.call(tool, input, { ...options, key, session, id: CALL_ID })
      const place = borrows ? `, in a session of ${holder.key.label}` : ''
      demand(isRefusal(reply, CALL_ID), `a refusal for ${key.label}, which lacks the scope${place}`, reply)
      return reply
    }
    const [resource] = tool.kind === 'acting' && !options.after ? Object.values(tool.ids) : []
    const watched = resource && isPrivate(run.contract, resource)
    const id = watched ? await orSkip(() => holder.resources.idFor(tool, resource)) : undefined
    const isKnown = resource && id !== undefined && !(id instanceof Skip)
    const guard = tool.destructive && !borrows ? demandFamilyUnchanged : demandUnchanged
    replies.push(await (isKnown ? guard(run, holder, resource, id, call) : call()))
  }
  return replies
}

async function isHidden({ client }: Run, tool: Tool, reply: Reply): Promise<boolean> {
  const listing = await listTools(client, { key: client.sendOf(reply)?.key }).catch(() => undefined)
  return listing !== undefined && !listing.some(({ name }) => name === tool.name)
}

/** A key of another account or user may be told "not found" first, which proves nothing about its scopes. */
async function assertAboutScope(run: Run, tool: Tool, reply: Reply): Promise<void> {
  const resources = Object.values(tool.ids)
  const hasPrivateIds = resources.some((name) => isPrivate(run.contract, name))
  const words = wordsOf(reply, CALL_ID)
  if (!hasPrivateIds || !isToolError(reply, CALL_ID) || SCOPE_WORDS.test(words)) return
  if (run.contract.missingScope !== 'http' && !/not (be )?found|no such|unknown|exist/i.test(words)) return
  if (await isHidden(run, tool, reply)) return
  const hasPersonalIds = resources.some((name) => isPersonal(run.contract, name))
  const whose = hasPersonalIds ? "that names a primary key's user" : 'of the primary account'
  throw new Skip(`The refusal may be about the id. Use a scoped key ${whose}.`, 'circumstance', reply)
}

export const scopeChecks = [
  defineChecks(
    {
      id: 'scopes.refused',
      rule: "A key without a tool's scope is refused in the declared style, and changes nothing.",
      needs: 'keys.scoped',
    },
    guardedTools,
    async (run, tool) => {
      const style = run.contract.missingScope
      for (const reply of await callWithoutScope(run, tool)) {
        await assertAboutScope(run, tool, reply)
        demand(style !== 'http' || reply.status === 403, '403, as the contract declares', reply)
        demand(style !== 'tool-error' || isToolError(reply), 'a tool error, as the contract declares', reply)
        if (style !== 'rpc-error') continue
        // The official SDK turns the error for a tool that it does not know into a tool error.
        const isAsDeclared = isToolError(reply)
          ? await isHidden(run, tool, reply)
          : reply.status !== 403 && answerIn(reply)?.error
        demand(isAsDeclared, 'a JSON-RPC error or a hidden tool, as the contract declares', reply)
      }
    },
  ),

  defineChecks(
    { id: 'scopes.in-batch', rule: 'A batch does not get a call past its scope.', needs: 'keys.scoped; batches' },
    guardedTools,
    async (run, tool) => {
      const revision = await batchRevision(run)
      const after = run.contract.http.maxBatch === 1 ? [] : [request('ping')]
      for (const reply of await callWithoutScope(run, tool, { revision, after }))
        await assertAboutScope(run, tool, reply)
    },
  ),

  defineChecks(
    {
      id: 'scopes.borrowed-session',
      rule: 'A key gains no scope by sending the session id of a key that has it.',
      needs: 'keys.scoped; sessions',
    },
    async (run) => {
      const tools = guardedTools(run)
      await assertHasSessions(run)
      return tools
    },
    async (run, tool) => {
      for (const reply of await callWithoutScope(run, tool, { borrows: true })) await assertAboutScope(run, tool, reply)
    },
  ),

  defineCheck(
    {
      id: 'scopes.challenge',
      rule: 'A 403 says insufficient_scope in WWW-Authenticate, so that an OAuth client can ask for more. A warning.',
      needs: 'keys.scoped; http.oauth; missingScope: http',
    },
    async (run) => {
      declared(run.contract.http.oauth, 'http.oauth')
      declared(run.contract.missingScope === 'http', 'missingScope: http')
      const tools = guardedTools(run)
      const tool = tools.find((tool) => keysLacking(run, tool)[0] && !run.permissions.objectionTo(tool)) ?? tools[0]
      for (const reply of await callWithoutScope(run, declared(tool, 'a scope that a key can lack'))) {
        await assertAboutScope(run, tool as Tool, reply)
        const challenge = reply.headers['www-authenticate'] ?? ''
        advise(challenge.includes('insufficient_scope'), 'WWW-Authenticate with insufficient_scope', reply)
      }
    },
  ),

  defineChecks(
    {
      id: 'scopes.granted',
      rule: 'A key can call the tools of its scopes, and of those that they imply.',
      needs: 'keys.scoped',
    },
    (run) => {
      declared(guardedTools(run).length > 0, 'a scope that a key can lack')
      run.keyFor('scoped')
      return run.target.keys.scoped.filter(({ scopes }) => scopes?.length).map((key) => ({ name: key.label, key }))
    },
    async (run, { key }) => {
      const { permissions } = run
      const holder = run.holderOf(key)
      const granted = run.tools.filter((tool) => tool.declared?.scopes && !lacksScope(run, key.scopes ?? [], tool))
      const harmless = (tool: Tool): boolean => !tool.guessed && !tool.destructive && !tool.declared?.paid
      const tools = granted.filter((tool) => harmless(tool) && !permissions.objectionTo(tool))
      let called = 0
      // One call that others can see is enough.
      const firstPublic = tools.find(({ isPublic }) => isPublic)
      for (const tool of tools.filter((tool) => !tool.isPublic || tool === firstPublic)) {
        const input = await orSkip(() => holder.resources.inputFor(tool, { lean: true }))
        if (input instanceof Skip) continue
        const reply = await holder.call(tool, input, { key })
        called++
        const aboutId = Object.keys(tool.ids).length > 0 && reply.status !== 403 && !/scope/i.test(wordsOf(reply))
        if (succeeded(reply) || aboutId) continue
        demand(!succeeded(await holder.call(tool, input)), `${tool.name} to serve ${key.label}`, reply)
      }
      if (called === 0) throw new Skip('Its scopes cover no free tool that the kit can call.', 'contract')
    },
  ),
]
