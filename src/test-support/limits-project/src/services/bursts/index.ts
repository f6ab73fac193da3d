import { defineService } from '../../../generated/bursts/service.js'
import { search } from '../../tools.js'

export default defineService({ tools: { search } })
