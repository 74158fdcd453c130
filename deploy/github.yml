# Four shards and their merge. Save it under .github/workflows/, and put in where your copy of Shakedown is.
name: Shakedown
on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/shakedown@main
      - name: Test a quarter
        env:
          SHAKEDOWN_SHARD: ${{ matrix.shard }}/4
        run: shakedown scan openapi.yaml --budget 10m -- ./start-app || [ $? -eq 1 ]
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shakedown-out
            !shakedown-out/ca

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/shakedown@main
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: shakedown merge shards
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shakedown
          path: shakedown-out
