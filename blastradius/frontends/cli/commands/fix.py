"""`blastradius fix`: applies the suggested edits to the working tree."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.exit_status import exit_as
from blastradius.frontends.cli.streams import emit, progress_bar, say_if_nothing_changed

if TYPE_CHECKING:
    from blastradius.engine.fixing.rounds import Outcome

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the edits as a diff, and write nothing.")]


def register(app: typer.Typer) -> None:
    app.command()(fix)


def fix(
    change: options.Change = None,
    staged: options.Staged = False,
    diff: options.Diff = None,
    base: options.Base = None,
    repo: options.Repo = Path(),
    dry_run: DryRun = False,
    fail_on: options.FailOn = options.Threshold.error,
    python: options.Python = None,
    fetch: options.Fetch = False,
    no_cache: options.NoCache = False,
) -> None:
    """Apply the suggested edits to the working tree.

    Renames keywords, repoints moved imports and adds missing awaits. The exit status is the one that
    `analyze` gives for the fixed code.
    """
    from blastradius.engine.fixing.advice import how_to_get
    from blastradius.engine.fixing.rounds import fix_in_memory
    from blastradius.engine.fixing.writing import write_files
    from blastradius.engine.workspace import Options, Workspace
    from blastradius.frontends.render.safe_text import plain

    spec = options.change_spec(change, staged, diff, base)
    with (
        progress_bar() as progress,
        Workspace(repo, not no_cache, progress, python, fetch=fetch) as workspace,
    ):
        repository = workspace.repository
        original = workspace.compare(spec)
        outcome = fix_in_memory(
            original,
            lambda comparison: workspace.analyze(comparison, Options()),
            repository.read_working_file,
            repository.working_tree,
        )
    if not dry_run:
        write_files(repository.root, outcome.rewrites)
    say_if_nothing_changed(outcome.report)
    next_step = "stage them with `git add`" if staged else "commit them" if original.head.commit else ""
    lines = _account(outcome, dry_run, next_step, how_to_get(spec, original.head))
    emit("".join(f"{plain(line)}\n" for line in lines))
    exit_as(outcome.report, fail_on)


def _account(outcome: Outcome, dry_run: bool, next_step: str, first_step: str) -> Iterator[str]:
    from blastradius.engine.fixing.plan import CAUSE_ABSENT, MISSING_FILE, MOVED_LINE
    from blastradius.frontends.render.wording import caveats, place_of
    from blastradius.model.text import count

    done = f"{count(len(outcome.fixed), 'finding')} in {count(len(outcome.rewrites), 'file')}"
    yield f"{'Would fix' if dry_run else 'Fixed'} {done}:" if outcome.fixed else "Nothing was fixed."
    for finding in outcome.fixed:
        yield f"  {place_of(finding)}  {finding.pattern}: {finding.message}"
    if dry_run:
        for rewrite in outcome.rewrites:
            yield from ("", *rewrite.diff_lines())
    elif next_step and outcome.fixed:
        yield f"The edits are in the working tree; {next_step}."

    remaining = [finding for finding in outcome.report.findings if finding.level != "note" or finding.edits]
    if remaining:
        yield f"Left to fix by hand, {count(len(remaining), 'finding')}:"
    elif outcome.report.changed_files:
        yield "No errors or warnings remain."
    for finding in remaining:
        yield f"  {place_of(finding)}  {finding.level} {finding.pattern}: {finding.message}"
        if reason := outcome.reasons.get(finding.fingerprint):
            yield f"    Its edit was left out: {reason}."
    if {CAUSE_ABSENT, MISSING_FILE, MOVED_LINE}.intersection(outcome.reasons.values()):
        yield f"The working tree is not the code that was analyzed. To fix that code, first {first_step}."
    for label, sentence in caveats(outcome.report, most=5):
        if label in ("failure", "skipped"):
            yield f"{label}: {sentence}"
