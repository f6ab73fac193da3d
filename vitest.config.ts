import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url))

export default defineConfig({
  resolve: {
    alias: [
      { find: /^lintel$/, replacement: source('src/index.ts') },
      { find: /^lintel\/testing$/, replacement: source('src/testing/index.ts') },
    ],
  },
  test: {
    include: ['{src,conformance,bench,examples}/**/*.test.ts'],
    exclude: ['**/node_modules/**', 'src/cli/template/**'],
    // Tests start the CLI, which must not find a developer's own database in a .env.
    env: { LINTEL_ENV_FILE: 'none' },
    globalSetup: 'src/test-support/global-setup.ts',
    // Many tests wait for windows or child processes, so one worker for each core still leaves room.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 120_000,
    coverage: {
      include: ['src/**/*.ts', 'conformance/src/**/*.ts'],
      exclude: ['**/test-support/**', 'src/cli/template/**'],
      reporter: ['text-summary', 'html'],
    },
  },
})
