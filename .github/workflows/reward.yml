# Runs this repository's own action on a bundled reward.
name: reward
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: ./
        with:
          reward: src/rewardaudit/examples/bench/strict.py:reward
          tasks: src/rewardaudit/examples/bench/cases.jsonl
