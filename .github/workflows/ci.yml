name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  run:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    container:
      image: node:20-bookworm
      # The tests wait for the processes that they end, which an init must reap.
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: npm install --global npm@11.19.1
      - run: bash .ci/run
      # It is not in .ci/run, which needs no registry but npm's and Debian's.
      - run: npm run test:std
