/** One round of one row. */
export interface Round {
  perSecond: number
  p50Ms: number
  p99Ms: number
  /** CPU microseconds for each request. */
  cpu: { server: number; database: number; generator: number }
  peakMegabytes: number
  /** To the database, in series, for each request. Only the distant rows count them. */
  roundTrips?: number
}

export interface Generation {
  /** Of the whole command, by the number of tools. The single tool shows what starting costs. */
  seconds: Record<1 | 50 | 500, number>
}

/** One whole command. */
export interface Step {
  seconds: number
  peakMegabytes: number
}

export interface Importing {
  operations: number
  rounds: { import: Step; generate: Step }[]
}

export interface Soak {
  minutes: number
  /** One sample a second. */
  megabytes: number[]
}

/** The name under which the figures of `--against`'s commit stand. */
export const before = (name: string): string => `${name}@before`

/** What `--json` writes. */
export interface Results {
  date: string
  machine: { cpu: string; cores: number; node: string; postgres?: string }
  method: { connections: number; seconds: number; rounds: number }
  /** The commit that was measured beside the checkout. */
  against?: string
  rows: Record<string, { title: string; rounds: Round[] }>
  /** The seconds from a server's start to its first answer, in each round. */
  starts?: Record<string, { title: string; seconds: number[] }>
  generation?: Generation
  importing?: Importing
  soak?: Soak
}
