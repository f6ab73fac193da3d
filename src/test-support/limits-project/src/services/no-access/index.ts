import { defineService } from '../../../generated/no-access/service.js'
import { search } from '../../tools.js'

export default defineService({ tools: { search } })
