import { z } from 'zod'
import { LONGEST_TEXT } from './shared.js'

/** Built once, although the SDKs make a server for every request. */
export const ECHO_SCHEMAS = {
  inputSchema: z.object({ text: z.string().max(LONGEST_TEXT) }),
  outputSchema: z.object({ text: z.string() }),
}
