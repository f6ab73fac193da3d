import { defineService } from '../../../generated/recorded/service.js'
import { getCredits, report, search } from '../../tools.js'

export default defineService({ tools: { search, report, get_credits: getCredits } })
