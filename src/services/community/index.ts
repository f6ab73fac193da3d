import { defineService } from '../../../generated/community/service.js'
import { demo } from './demo.js'
import { memberTools } from './members.js'
import { notificationTools, welcome } from './notifications.js'
import { proposalTools } from './proposals.js'
import { threadTools } from './threads.js'

export default defineService({
  tools: { ...memberTools, ...threadTools, ...proposalTools, ...notificationTools },
  onAccountCreated: welcome,
  demo,
})
