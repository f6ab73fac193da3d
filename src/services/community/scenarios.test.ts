import { testScenarios } from '../../testing/test-support/scenarios.js'
import community from './index.js'

testScenarios(community)
