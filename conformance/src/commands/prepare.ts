import { type Address, readAddress } from '../config/address.js'
import { SetupError, type Source } from '../config/document.js'
import type { Hooks } from '../config/hooks.js'
import { readOverlay } from '../config/overlay.js'
import { emptyContract } from '../config/parse-contract.js'
import { readContractSource } from '../config/shipped.js'
import type { Target } from '../config/target.js'
import { isBare } from '../config/target.js'
import { type Terms, termsOf } from '../config/terms.js'
import type { Io } from '../io.js'
import { Progress } from '../progress.js'
import { mismatchOf } from '../reports/mismatch.js'
import { Run } from '../run/run.js'
import type { Secrets } from '../secrets.js'
import { loadTarget } from '../setup/load-target.js'
import { publishedSource } from '../setup/published.js'
import { awaitDeployment, type Deployment, findDeployment, isDeployed } from './deployment.js'
import { asDuration } from './options.js'
import type { Proof } from './proof.js'

/** With the last answers and the closing, a first verdict then takes under 30 s. */
const FIRST_LOOK = 21_000
const FIRST_LOOK_TIMEOUT = 10_000

/** Gets a run ready. What it has learnt stays readable when a step fails, for the report of a run that could not be. */
export class Preparation {
  terms?: Terms
  target?: Target
  /** Left out where the run's contract is the published one. */
  deployment?: Deployment
  #overlay?: Source

  constructor(
    private readonly proof: Proof,
    private readonly io: Io,
    private readonly secrets: Secrets,
  ) {}

  async run(seed: number, hooks: Hooks): Promise<Run> {
    const { proof, io, secrets } = this
    const { given, options } = proof
    // Files are read, and the deploy is awaited, before any key is made.
    this.#overlay = options.overlay === undefined ? undefined : readOverlay(options.overlay)
    if (options.contract !== undefined) this.terms = termsOf(readContractSource(options.contract), this.#overlay)
    if (options.wait) await this.#wait(readAddress(given, io.env, secrets), options.wait)

    const { target, assertFits } = await loadTarget(given, io.env, hooks, secrets, options)
    this.target = target
    const { strict, require: required, only, contract: named, overlay } = options
    const isFirstLook = proof.isQuick && isBare(target) && !(strict || required || only || named || overlay)
    const progress = new Progress(io.err, io.signal)
    // A run that writes takes the time to finish what it has begun.
    if (isFirstLook && !options.allowWrites) {
      progress.deadline = performance.now() + FIRST_LOOK
      target.timeoutMs = FIRST_LOOK_TIMEOUT
    }

    const terms = this.#namedTerms(target)
    if (terms) this.#announce(await findDeployment(target, terms, io.signal))
    else this.terms = await this.#publishedTerms(target)
    const contract = this.terms?.contract ?? emptyContract()
    if (contract.origin) assertFits(contract)
    return new Run({ target, contract, hooks, secrets, seed, progress, assertFits, isFirstLook })
  }

  #namedTerms({ contractFile }: Address): Terms | undefined {
    if (contractFile) this.terms ??= termsOf(readContractSource(contractFile, this.proof.given), this.#overlay)
    return this.terms
  }

  async #publishedTerms(target: Target): Promise<Terms | undefined> {
    const source = await publishedSource(target)
    if (source) return termsOf({ source }, this.#overlay, { fetched: true })
    if (this.#overlay)
      throw new SetupError('--overlay needs a contract, and the server publishes none. Add --contract.')
    return undefined
  }

  async #wait(address: Address, milliseconds: number): Promise<void> {
    const { io, secrets } = this
    const terms = this.#namedTerms(address)
    if (!terms)
      throw new SetupError('--wait needs the contract to wait for. Name it with --contract, or in the target.')
    const time = asDuration(milliseconds)
    const describe = (seen: Deployment): string => mismatchOf(seen, terms, secrets)?.summary ?? seen.problem ?? ''
    let said: string | undefined
    const look = (): Promise<Deployment> => findDeployment(address, terms, io.signal)
    const last = await awaitDeployment(look, milliseconds, io.signal, (seen) => {
      if (describe(seen) !== said) io.err(`${describe(seen)} Waiting up to ${time} for the deploy.`)
      said = describe(seen)
    })
    if (isDeployed(last)) return
    this.#announce(last)
    const advice = last.document ? '' : ' For a server that publishes no contract, leave out --wait.'
    throw new SetupError(`The contract was not deployed within ${time}. ${describe(last)}${advice}`)
  }

  /** At once, so that it is the first line of a log, and explains the failures that follow. */
  #announce(deployment: Deployment): void {
    this.deployment = deployment
    const mismatch = mismatchOf(deployment, this.terms as Terms, this.secrets)
    if (mismatch) this.io.out([mismatch.summary, ...mismatch.differences.map((line) => `  ${line}`)].join('\n'))
  }
}
