name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Tests, ${{ matrix.servers }} servers
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - {servers: embedded, args: ""}
          - {servers: container, args: --containers}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - name: Allow the user namespaces that the sandbox needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          ARGS: ${{ matrix.args }}

  images:
    name: Images and Compose
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: docker compose build
      - run: docker compose up --detach --scale daemon=2
      - name: Finish a task
        run: |
          timeout 120 sh -c 'until curl --silent --fail http://127.0.0.1:7420/readyz; do sleep 2; done'
          token=$(docker compose exec -T api airside setup --json | jq -r .token)
          airside() {
            docker compose exec -T -e AIRSIDE_URL=http://127.0.0.1:7420 -e AIRSIDE_TOKEN="$token" \
              -e AIRSIDE_WORKSPACE=main -e AIRSIDE_HOME=/tmp/cli api airside "$@"
          }
          airside agent create demo --runtime scripted
          airside issue create "Leave a note" --to demo --when-online
          airside task wait "$(airside task list --json | jq -r '.[0].id')" --timeout 120
      - run: docker compose exec -T backups airside backup /data/trial.zip
      - if: failure()
        run: docker compose logs
