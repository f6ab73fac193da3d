name: "__service__"

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: npm run __script:generate__ -- --check
      - run: npm run __script:typecheck__
      - run: npm run __script:test__
      - run: npm run __script:conformance__
