# This workflow has a token that can write, so it must never check out or run a pull request's code.
name: blastradius comment

on:
  workflow_run:
    workflows: [blastradius]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

concurrency:
  group: blastradius-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: blastradius
          path: ${{ runner.temp }}/untrusted
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: <<source.action>>
        with:
          report: ${{ runner.temp }}/untrusted/report.json
          fail-on: never
