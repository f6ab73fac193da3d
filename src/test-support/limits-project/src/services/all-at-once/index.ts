import { defineService } from '../../../generated/all-at-once/service.js'
import { exportRows, getCredits, report, search } from '../../tools.js'

export default defineService({ tools: { search, report, export: exportRows, get_credits: getCredits } })
