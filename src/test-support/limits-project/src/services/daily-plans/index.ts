import { defineService } from '../../../generated/daily-plans/service.js'
import { search } from '../../tools.js'

export default defineService({ tools: { search } })
