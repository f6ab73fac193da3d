# Copy to .github/workflows/, and target.yaml to conformance/ in your repository.
name: Conformance on staging

on:
  workflow_dispatch:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # No concurrency group is needed: each job makes accounts of its own, so no two share a key, a limit or a balance.
    env:
      STAGING_URL: ${{ vars.STAGING_URL }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # Installs lintel-conformance, and whatever the target's hooks run.
      - run: npm ci
      - name: Run the kit
        env:
          DATABASE_URL: ${{ secrets.STAGING_DATABASE_URL }}
        # With exec, cancelling the job reaches the kit, which then runs its teardown hook.
        run: >-
          exec node_modules/.bin/lintel-conformance run conformance/target.yaml --strict
          --html reports/conformance.html --junit reports/conformance.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: conformance
          path: reports/
