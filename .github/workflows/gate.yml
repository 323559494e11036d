name: gate

on: [pull_request, merge_group]

permissions: {}

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # This job runs the branch's code, so its token can only read.
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      exit-code: ${{ steps.digline.outputs.exit-code }}
      gives-up: ${{ steps.digline.outputs.gives-up }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: digline
        uses: ./
        with:
          comment: false
      - if: ${{ !cancelled() && steps.digline.outputs.report != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: digline-report
          path: ${{ steps.digline.outputs.report }}
          overwrite: true
          retention-days: 1

  # This one can write, so it runs no suite. A fork's token cannot write.
  comment:
    needs: gate
    if: ${{ !cancelled() && needs.gate.outputs.exit-code != '' && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          sparse-checkout: .github/action
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: digline-report
          path: ${{ runner.temp }}/digline
      - run: bash .github/action/comment.sh
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          REPORT: ${{ runner.temp }}/digline/report.md
          START: ${{ needs.gate.outputs.exit-code != '0' || needs.gate.outputs.gives-up == 'true' }}
