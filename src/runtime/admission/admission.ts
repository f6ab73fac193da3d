import type { Definition } from '../../definition/definition.js'
import { createAdmitter } from '../../store/admit.js'
import type { Database } from '../../store/database.js'
import { giveBack } from '../../store/give-back.js'
import type { Identity } from '../../store/identify.js'
import { SeatKeeper } from '../../store/seat-keeper.js'
import type { Credential } from '../auth/authenticator.js'
import type { Challenges } from '../auth/challenge.js'
import { type Credentials, isOverdue } from '../auth/credentials.js'
import type { Budgets } from '../limits/budgets.js'
import type { Envelope, Message } from '../protocol/messages.js'
import { Refusal } from '../refusal.js'
import { AdmissionPlan, type AdmissionRules, type Decision } from './plan.js'
import { lacksScope, needsSignIn } from './scopes.js'
import { Seats } from './seats.js'
import { StepUps } from './step-up.js'

export class Admission {
  readonly countsAddresses: boolean
  private readonly rules: AdmissionRules
  private readonly admitter: ReturnType<typeof createAdmitter>
  private readonly seatKeeper: SeatKeeper
  /** Where a missing scope is a tool error, which would leave an app no way to ask for more. */
  private readonly stepUps: StepUps | undefined

  constructor(
    definition: Definition,
    private readonly database: Database,
    private readonly credentials: Credentials,
    challenges: Challenges,
    budgets: Budgets,
  ) {
    this.rules = {
      budgets,
      challenges,
      missingScope: definition.missingScope,
      rateLimitHeaders: definition.http.rateLimitHeaders,
    }
    this.seatKeeper = new SeatKeeper(database)
    this.countsAddresses = budgets.countsAddresses || definition.auth.anonymous !== null
    this.admitter = createAdmitter(database, budgets.ofExchanges?.rememberMs ?? null)
    if (definition.http.oauth && definition.missingScope !== 'http') this.stepUps = new StepUps(database)
  }

  /** Rechecks the credential and charges the request's budgets. A bare refusal means that the credential is no good. */
  async admit(
    credential: Credential,
    presumed: Identity,
    envelope: Envelope,
  ): Promise<{ identity: Identity; decision: Decision; seats: Seats | undefined } | Refusal> {
    const { tokenHash, address } = credential
    // Uncharged, so that a caller who has used up its address's budget can still find the sign-in.
    if (presumed.isAnonymous && needsSignIn(envelope, presumed)) return this.rules.challenges.noCredential
    // A slow body may have outlasted the service's answer.
    let identity = isOverdue(presumed) ? await this.credentials.lookUp(credential) : presumed
    while (!(identity instanceof Refusal)) {
      const isChallenged =
        this.stepUps !== undefined &&
        identity.isApp &&
        lacksScope(envelope, identity) &&
        (await this.stepUps.shouldChallenge(identity.keyId, tokenHash))
      const rules: AdmissionRules = isChallenged ? { ...this.rules, missingScope: 'http' } : this.rules
      const plan = new AdmissionPlan(rules, envelope, identity, address)
      const verdict = await this.admitter.submit(identity.account.id, {
        proof: identity.proof,
        groups: plan.groups,
        gauges: plan.gauges,
        wantsMoment: plan.wantsMoment,
      })
      if (!verdict.stale) {
        const decision = plan.decide(verdict)
        return { identity, decision, seats: decision.seats && new Seats(this.seatKeeper, decision.seats) }
      }
      identity = await this.credentials.lookUp(credential)
    }
    return identity
  }

  /** A call that one limit refuses uses none of the others. Never rejects: it then stays counted, which is safe. */
  async uncount(decision: Decision, call: Message): Promise<void> {
    const taken = decision.takenFor(call)
    if (taken) await giveBack(this.database, taken).catch(() => {})
  }

  /** Who the credential belongs to now, with nothing charged. */
  async recheck(credential: Credential, known: Identity): Promise<Identity | Refusal> {
    if (isOverdue(known)) return this.credentials.lookUp(credential)
    const claim = { proof: known.proof, groups: [] }
    const { stale } = await this.admitter.submit(known.account.id, claim)
    return stale ? this.credentials.lookUp(credential) : known
  }
}
