import type { Context } from 'lintel'
import type { EstimateCostInput, EstimateCostRefusals, Handlers } from '../../../generated/slideshow/service.js'

export type Tool<Name extends keyof Handlers['tools']> = Handlers['tools'][Name]

export type Slide = EstimateCostInput['slides'][number]

/** The context of any tool that takes slides. */
export type SlideContext = Context<EstimateCostRefusals>
