import { testScenarios } from '../../testing/test-support/scenarios.js'
import slideshow from './index.js'

testScenarios(slideshow)
