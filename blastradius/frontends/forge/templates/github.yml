name: blastradius

on:
  pull_request:
  # A merge queue waits for each required check to run here too.
  merge_group:
  # This fills the cache that pull requests start from.
  push:
    branches: <<branches>>

permissions:
  contents: read
<% if not forks %>
  pull-requests: write
<% endif %>

concurrency:
  group: blastradius-${{ github.ref }}
  cancel-in-progress: true

jobs:
  blastradius:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: <<source.action>>
        with:
          fail-on: error
          # Set this to check dependency bumps against the wheels of both releases.
          fetch: false
<% if project %>
          project: <<project>>
<% endif %>
<% if forks %>
          # blastradius-comment.yml posts the comment, with a token that a fork never sees.
          comment: false
      - if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        uses: actions/upload-artifact@v6
        with:
          name: blastradius
          path: ${{ runner.temp }}/blastradius/report.json
          retention-days: 1
<% endif %>
