/** Lets those who want the same thing at once share one piece of work. */
export class Flights<Outcome> {
  private readonly underWay = new Map<string, Promise<Outcome>>()

  share(name: string, work: () => Promise<Outcome>): Promise<Outcome> {
    let flight = this.underWay.get(name)
    if (!flight) {
      flight = work().finally(() => this.underWay.delete(name))
      this.underWay.set(name, flight)
    }
    return flight
  }
}
