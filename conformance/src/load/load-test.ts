import { perRun } from '../run/check.js'
import type { Run } from '../run/run.js'
import { printable } from '../wire/evidence.js'
import { whyFloorIsImpossible } from './ceiling.js'
import { compare, whyUnlike } from './comparison.js'
import type { LoadFigures } from './figures.js'
import { type Measurement, measure } from './measure.js'
import type { LoadOptions } from './options.js'
import { planLoad } from './plan.js'

/** One load for each run, which all its checks judge. */
export class LoadTest {
  readonly planned = perRun((run) => planLoad(run, this.options))
  readonly measured = perRun((run) => this.#measure(run))
  readonly #figures = new WeakMap<Run, LoadFigures>()

  constructor(readonly options: LoadOptions) {}

  /** Undefined where no load was sent. */
  figuresOf(run: Run): LoadFigures | undefined {
    return this.#figures.get(run)
  }

  async #measure(run: Run): Promise<Measurement> {
    const { options } = this
    const parts = await this.planned(run)
    // Said at once, so that nobody sits out a long load to learn it.
    const impossibility = whyFloorIsImpossible(run, parts, options)
    if (impossibility) run.progress.say(`  ${printable(impossibility)}`)
    const measurement = await measure(run, parts, options)
    const { figures } = measurement
    if (options.baseline && !whyUnlike(options.baseline, figures))
      figures.comparisons = compare(options.baseline, figures)
    this.#figures.set(run, figures)
    return measurement
  }
}
