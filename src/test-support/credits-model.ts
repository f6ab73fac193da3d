const sum = (numbers) => numbers.reduce((total, number) => total + number, 0)
const monthOf = (time) => new Date(time).toISOString().slice(0, 7)
const dayOf = (time) => new Date(time).toISOString().slice(0, 10)

/** One account's credits as the manual tells them, from a list of all that was spent. Caps are by the day or a sliding hour. */
export class CreditsModel {
  plan = 'free'
  holds = new Set()
  spent = []
  /** The allowance after the last thing that the account did, which running calls may keep. */
  lastAllowance = 0

  constructor(given) {
    Object.assign(this, given)
  }

  get held() {
    return sum([...this.holds].map(({ budget }) => budget))
  }

  get allowance() {
    const used = sum(this.spent.filter(({ at }) => monthOf(at) === monthOf(this.now)).map(({ allowed }) => allowed))
    return Math.max(0, this.amounts[this.plan] - used, Math.min(this.lastAllowance, this.held))
  }

  get funds() {
    return { balance: this.bought + this.allowance, remaining: this.allowance }
  }

  /** What `max` leaves beside the charges and holds that `counts` picks. */
  roomUnder(max, counts) {
    const holds = [...this.holds].map((hold) => ({ ...hold, at: this.now, credits: hold.budget }))
    return Math.max(0, max - sum([...this.spent, ...holds].filter(counts).map(({ credits }) => credits)))
  }

  roomsFor({ key, tool }) {
    const caps = Object.values(this.caps).filter(({ tools }) => tools.includes(tool))
    const roomOfCap = ({ per, max, period, tools }) =>
      this.roomUnder(
        max[this.plan] ?? max.default,
        (use) =>
          tools.includes(use.tool) &&
          (per === 'account' || use.key === key) &&
          (period ? dayOf(use.at) === dayOf(this.now) : use.at > this.now - 3_600_000),
      )
    return [
      ['low_balance', this.funds.balance - this.held],
      // A key's day follows the real clock, so it never ends here.
      ['daily_limit', this.roomUnder(this.dailyLimits[key], (use) => use.key === key)],
      ...caps.map((cap) => ['spending_limit', roomOfCap(cap)]),
    ]
  }

  /** `codes` are those that may refuse the call, or else a charge above its hold. */
  hold({ key, tool, least, most }) {
    this.lastAllowance = this.allowance
    const rooms = this.roomsFor({ key, tool })
    const codesBelow = (credits) => rooms.filter(([, room]) => room < credits).map(([code]) => code)
    const budget = Math.min(most, ...rooms.map(([, room]) => room))
    if (budget < least) return { codes: codesBelow(least) }
    const hold = { key, tool, budget }
    this.holds.add(hold)
    return { hold, codes: budget === most ? ['over_max_credits'] : codesBelow(budget + 1) }
  }

  /** The charge is null for a call that failed. */
  end(hold, charge) {
    if (charge !== null) this.take(charge, hold)
    this.holds.delete(hold)
  }

  take(credits, by) {
    const allowed = Math.min(credits, this.allowance)
    this.lastAllowance = this.allowance - allowed
    this.bought -= credits - allowed
    this.spent.push({ ...by, at: this.now, credits, allowed })
  }

  spend(credits) {
    const canPay = credits <= this.funds.balance - this.held
    if (canPay) this.take(credits)
    return canPay
  }

  grant(credits) {
    this.lastAllowance = this.allowance
    this.bought += credits
    return credits
  }

  wait(ms) {
    this.now += ms
    return this.now
  }

  changePlan(plan) {
    this.plan = plan
    return plan
  }
}
