/** What one limit counts for one key, user, account or address. */
export interface Bucket {
  id: string
  /** The account or address whose lock covers it. */
  owner: string
  windowMs: number | null
  /** Null for a sliding window. */
  period: 'day' | 'month' | 'fixed' | 'bucket' | 'level' | null
  /** Of a token bucket: how many come back in a window, and how many it holds. */
  flow?: { rate: number; burst: number }
}

export interface Charge {
  bucket: Bucket
  max: number
  /** The room that must be there, at most `max`, and how much of it is taken. */
  need: number
  take: number
  /** It is taken even without room. */
  isSoft?: boolean
  /** Of a charge that takes a seat: the same for all of one claim. */
  holder?: string | undefined
}

/** Whether its use is kept by time, and not as a level. */
export const hasHistory = ({ period }: Pick<Bucket, 'period'>): boolean => period !== 'bucket' && period !== 'level'

/** All that a trip asks of one bucket. */
interface Demand {
  bucket: Bucket
  /** What it gives if every charge is granted. */
  take: number
  /** The most that it may have used before, for each charge to find its room when its turn comes. */
  room: number
  position: number
}

/** A trip's charges in the order and with the 1-based positions that the SQL function `admit` takes. */
export class Manifest {
  readonly owners = new Set<string>()
  /** Those of one length stand together, and one statement writes them. Levels come last. */
  readonly demands: Demand[] = []
  /** One bucket of each length, and how many have it. */
  readonly lengths: { bucket: Bucket; size: number }[] = []
  readonly groupClaims: number[] = []
  readonly groupEnds: number[] = []
  readonly charges: Charge[] = []
  readonly chargeDemands: Demand[] = []
  readonly chargeClaims: number[] = []
  /** Whether any charge is soft or on a level, which most services never have. */
  hasExtras = false
  private readonly byId = new Map<string, Demand>()
  private readonly byLength = new Map<number | string | null, Demand[]>()

  constructor(groupsOfClaims: Charge[][][]) {
    let claim = 0
    for (const groups of groupsOfClaims) {
      claim++
      for (const group of groups) {
        for (const charge of group) this.add(charge, claim)
        this.groupClaims.push(claim)
        this.groupEnds.push(this.charges.length)
      }
    }
    const alikes = [...this.byLength.values()]
    const isLevel = (alike: Demand[]): number => Number(!hasHistory((alike[0] as Demand).bucket))
    if (this.hasExtras) alikes.sort((a, b) => isLevel(a) - isLevel(b))
    for (const alike of alikes) {
      for (const demand of alike) demand.position = this.demands.push(demand)
      this.lengths.push({ bucket: (alike[0] as Demand).bucket, size: alike.length })
    }
  }

  /** Whether it is worth trying to grant everything at once, which adds to every bucket and refuses no new one. */
  get canAllFit(): boolean {
    return this.demands.every(({ bucket, take, room }) => take > 0 && room >= 0 && hasHistory(bucket))
  }

  private add(charge: Charge, claim: number): void {
    const demand = this.byId.get(charge.bucket.id) ?? this.newDemand(charge.bucket)
    demand.room = Math.min(demand.room, charge.max - charge.need - demand.take)
    demand.take += charge.take
    if (charge.isSoft || !hasHistory(charge.bucket)) this.hasExtras = true
    this.charges.push(charge)
    this.chargeDemands.push(demand)
    this.chargeClaims.push(claim)
  }

  private newDemand(bucket: Bucket): Demand {
    const demand = { bucket, take: 0, room: Number.POSITIVE_INFINITY, position: 0 }
    const length = bucket.period === null ? bucket.windowMs : `${bucket.period}${bucket.windowMs}`
    const alike = this.byLength.get(length)
    if (alike) alike.push(demand)
    else this.byLength.set(length, [demand])
    this.byId.set(bucket.id, demand)
    this.owners.add(bucket.owner)
    return demand
  }
}
