import type { Address } from '../address.js'
import type { Channel } from './channel.js'
import { type Mirror, mirrorsIn } from './mirrors.js'
import { listTools } from './tool-list.js'

const LISTING_MS = 5000

/** The mirrors that a modern server wants. They are all that is ever read from its list of tools at run time. */
export class KnownMirrors {
  private listing: Promise<Map<unknown, Mirror[]>> | undefined

  /** Never throws: without a list the call goes without mirrors, and a server that needs them says so. */
  async of(tool: string, channel: Channel, address: Address): Promise<Mirror[]> {
    this.listing ??= listTools(channel, { address, signal: AbortSignal.timeout(LISTING_MS) }).then(
      (tools) => new Map(tools.map(({ name, inputSchema }) => [name, mirrorsIn(inputSchema)])),
      () => new Map(),
    )
    return (await this.listing).get(tool) ?? []
  }

  forget(): void {
    this.listing = undefined
  }
}
