"""What typer prints for `blastradius --help`, kept ready. A test holds the two together."""

OVERVIEW = """\
Usage: blastradius [OPTIONS] COMMAND [ARGS]...

  Find the callers that a Python patch breaks, and the tests that it needs.

  Start with `blastradius demo`, then run `blastradius analyze main...HEAD` in
  your repository.

Options:
  --version   Print the version.
  -h, --help  Show this message and exit.

Commands:
  analyze   Say what a patch changes, reaches and breaks, and what to test.
  demo      Build a sample project with a faulty patch, and analyze it.
  tests     List the existing tests that a change can affect, nearest first.
  callers   List who reaches a function, class, constant, template or route.
  fix       Apply the suggested edits to the working tree.
  synth     Write the tests that a change lacks.
  verify    Run tests on base and head, and say what each proves.
  comment   Create or update the one comment on a pull or merge request.
  baseline  Accept a change's findings by adding them to the baseline file.
  graph     Print the whole call graph.
  history   Analyze each commit of a range along first parents, and sum up.
  init      Write the settings and a CI workflow.
  lsp       Show broken callers in an editor, as you type.
  mcp       Give a coding agent the analysis as tools.
  record    Note which test runs which function.
  schema    Print the JSON Schema of `analyze --format json`.
  cache     Inspect, empty or fill the cache.
  catalog   List and explain the patterns.
"""
