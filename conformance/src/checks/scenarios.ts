import { counted } from '../config/units.js'
import { defineChecks } from '../run/check.js'
import { Play } from '../run/scenarios/play.js'
import { declared } from '../run/verdict.js'

export const scenariosCheck = defineChecks(
  { id: 'scenarios.passes', rule: 'Each step of the scenario gets what the contract says.', needs: 'scenarios' },
  ({ contract }) =>
    declared(Object.keys(contract.scenarios).length > 0 && Object.keys(contract.scenarios), 'scenarios'),
  async (run, name) => {
    const { unfetched } = await new Play(run, name).as(run.owner)
    if (unfetched) throw unfetched
    return `${counted(run.contract.scenarios[name]?.length ?? 0, 'step')}.`
  },
)
