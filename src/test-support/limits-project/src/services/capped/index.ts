import { defineService } from '../../../generated/capped/service.js'
import { exportRows, getCredits } from '../../tools.js'

export default defineService({ tools: { export: exportRows, get_credits: getCredits } })
