/** One round of one row. */
export interface Round {
  perSecond: number
  p50Ms: number
  p99Ms: number
  /** CPU microseconds for each request. */
  cpu: { server: number; database: number; generator: number }
  peakMegabytes: number
}

export interface Generation {
  /** Of the whole command, by the number of tools. The single tool shows what starting costs. */
  seconds: Record<1 | 50 | 500, number>
}

export interface Soak {
  minutes: number
  /** One sample a second. */
  megabytes: number[]
}

/** What `--json` writes. */
export interface Results {
  date: string
  machine: { cpu: string; cores: number; node: string; postgres?: string }
  method: { connections: number; seconds: number; rounds: number }
  rows: Record<string, { title: string; rounds: Round[] }>
  generation?: Generation
  soak?: Soak
}
