import { fileURLToPath } from 'node:url'
import { defineConfig, type TestProjectConfiguration } from 'vitest/config'

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url))

/** `vi.mock` needs a process of its own. Other files share theirs, since loading takes longer than many of them run. */
const MOCKING = ['src/web/loading.test.ts']

/** These use no database, or do not depend on which, so CI need not repeat them on Postgres. */
const GENERAL = [
  '{bench,examples}/**/*.test.ts',
  'src/compiler/**/*.test.ts',
  'src/cli/{init,build}/**/*.test.ts',
  'src/cli/{env-file,large-service,spec-alone,watch,watch-log}.test.ts',
  'src/runtime/upstream/mcp/*.test.ts',
  'src/server/mount.test.ts',
  'src/web/{browser,mounted,under-a-path}.test.ts',
  'src/services/*/render/**/*.test.ts',
]

/** These run through both adapters. CI gives one of them Postgres, and the other the embedded database. */
const RUNTIME = ['src/runtime/**/*.test.ts']

/** Tests that start a server reach it through `adapter`. */
function project(
  name: string,
  adapter: 'node' | 'fetch',
  files: { include: string[]; exclude?: string[]; isolate?: boolean },
): TestProjectConfiguration {
  return {
    extends: true,
    test: {
      name,
      ...files,
      // Tests start the CLI, which must not find a developer's own database in a .env.
      // Nor must the kit's runs in tests write to the summary of a job on GitHub.
      env: { TEST_ADAPTER: adapter, LINTEL_ENV_FILE: 'none', GITHUB_ACTIONS: '', GITHUB_STEP_SUMMARY: '' },
    },
  }
}

export default defineConfig({
  resolve: {
    alias: [
      { find: /^lintel$/, replacement: source('src/index.ts') },
      { find: /^lintel\/testing$/, replacement: source('src/testing/index.ts') },
    ],
  },
  test: {
    projects: [
      project('mocking', 'node', { include: MOCKING, isolate: true }),
      // These judge times within short windows, so CI runs nothing beside them.
      project('kit', 'node', { include: ['conformance/**/*.test.ts'] }),
      project('general', 'node', { include: GENERAL }),
      project('database', 'node', { include: ['src/**/*.test.ts'], exclude: [...GENERAL, ...MOCKING, ...RUNTIME] }),
      project('runtime', 'node', { include: RUNTIME, exclude: GENERAL }),
      project('fetch', 'fetch', { include: RUNTIME, exclude: GENERAL }),
    ],
    exclude: ['**/node_modules/**', 'src/cli/template/**'],
    setupFiles: 'src/test-support/leave-no-stubs.ts',
    globalSetup: 'src/test-support/global-setup.ts',
    // Many tests wait for windows or child processes, so one worker for each core still leaves room.
    maxWorkers: '100%',
    isolate: false,
    // Each file starts PGlite anew, and ends before optimising its WebAssembly has paid off.
    execArgv: ['--liftoff-only'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    coverage: {
      include: ['src/**/*.ts', 'conformance/src/**/*.ts'],
      exclude: ['**/test-support/**', 'src/cli/template/**'],
      reporter: ['text-summary', 'html'],
    },
  },
})
