import { JUDGES } from '../verdict.js'
import { RUNNING_JUDGES } from './running-judges.js'
import { WINDOW_JUDGES } from './window-judges.js'

export const LIMIT_JUDGES = { ...RUNNING_JUDGES, ...WINDOW_JUDGES }

export const ALL_JUDGES = { ...JUDGES, ...LIMIT_JUDGES }
