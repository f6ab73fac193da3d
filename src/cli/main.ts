#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command } from 'commander'
import { registerBuild } from './commands/build.js'
import { registerDiff } from './commands/diff.js'
import { registerGenerate } from './commands/generate.js'
import { registerImport } from './commands/import.js'
import { registerInit } from './commands/init.js'
import { registerServe } from './commands/serve.js'
import { registerOperations, runProgram } from './program.js'
import { PROJECT } from './project.js'

const { version, description } = createRequire(import.meta.url)('../../package.json')
const program = new Command('lintel').description(description).version(version)

registerInit(program)
registerImport(program)
registerGenerate(program)
registerDiff(program)
registerServe(program)
registerBuild(program)
registerOperations(program)

await runProgram(program, PROJECT, process.argv.slice(2))
