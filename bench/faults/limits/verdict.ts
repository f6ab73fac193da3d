import { JUDGES } from '../verdict.js'
import { BILLING_JUDGES, PRICE_JUDGES } from './price-judges.js'
import { RUNNING_JUDGES } from './running-judges.js'
import { WINDOW_JUDGES } from './window-judges.js'

export const LIMIT_JUDGES = { ...RUNNING_JUDGES, ...WINDOW_JUDGES, ...PRICE_JUDGES, ...BILLING_JUDGES }

export const ALL_JUDGES = { ...JUDGES, ...LIMIT_JUDGES }
