import { fileURLToPath } from 'node:url'

/** The words that start one of the servers in stdio/. */
export const stdioCommand = (name) => [
  process.execPath,
  fileURLToPath(new URL(`../stdio/${name}.mjs`, import.meta.url)),
]

/** Runs a package's command in this process, so that the gateway's children are this process's children. */
export async function runCommand(path, args) {
  const program = new URL(`../node_modules/${path}`, import.meta.url)
  process.argv = [process.execPath, fileURLToPath(program), ...args]
  await import(program)
}
