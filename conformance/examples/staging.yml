# For GitHub Actions. Copy it to .github/workflows/, and put your own contract and overlay in the kit's command.
# The kit must be among the project's dependencies. docs/ci.md explains the rest.
name: Conformance on staging

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

# No concurrency group is needed: each job gets accounts of its own, so no two share a key, a limit or a balance.
jobs:
  staging:
    # It needs the variable STAGING_URL and the secret LINTEL_FIXTURES_TOKEN. Forks and Dependabot get no secrets.
    if: >-
      vars.STAGING_URL != '' && github.actor != 'dependabot[bot]' &&
      (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Prove the contract on staging
        # Staging cannot keep a pull request's contract before it is merged, so the result only informs.
        # Remove this line if pull requests are deployed to STAGING_URL.
        continue-on-error: ${{ github.event_name == 'pull_request' }}
        env:
          STAGING_URL: ${{ vars.STAGING_URL }}
          LINTEL_FIXTURES_TOKEN: ${{ secrets.LINTEL_FIXTURES_TOKEN }}
        # With exec, cancelling the job reaches the kit, which then removes its accounts.
        run: >-
          exec node_modules/.bin/lintel-conformance run "$STAGING_URL"
          --contract generated/notes/contract.json --overlay overlays/notes-staging.yaml
          --wait 5m --strict
          --html reports/conformance.html --json reports/conformance.json --junit reports/conformance.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: conformance
          path: reports/
