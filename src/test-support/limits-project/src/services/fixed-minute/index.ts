import { defineService } from '../../../generated/fixed-minute/service.js'
import { search } from '../../tools.js'

export default defineService({ tools: { search } })
