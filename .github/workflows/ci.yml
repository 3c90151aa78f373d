name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      RANKGATE_REDIS_IMAGE: redis:8-alpine
      RANKGATE_GO_IMAGE: golang:1.26
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      # Lets debootstrap verify Debian's packages on Ubuntu.
      - run: sudo apt-get update -qq && sudo apt-get install -qq -y debian-archive-keyring
      - run: .ci/run
