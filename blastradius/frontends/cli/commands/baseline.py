"""`blastradius baseline`: accepts the current findings."""

from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.streams import emit, progress_bar, say_if_nothing_changed
from blastradius.model.errors import BlastradiusError

Reason = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why; kept with each new entry.")]


def register(app: typer.Typer) -> None:
    app.command()(baseline)


def baseline(
    change: options.Change = None,
    staged: options.Staged = False,
    diff: options.Diff = None,
    base: options.Base = None,
    repo: options.Repo = Path(),
    reason: Reason = "",
    python: options.Python = None,
    fetch: options.Fetch = False,
    downstream: options.Downstream = None,
    no_cache: options.NoCache = False,
) -> None:
    """Accept a change's findings by adding them to the baseline file."""
    from blastradius.engine.fixing.writing import Rewrite, write_files
    from blastradius.engine.policy.baseline import extended
    from blastradius.engine.policy.loading import settings_for
    from blastradius.engine.workspace import Options, Workspace
    from blastradius.frontends.render.safe_text import plain
    from blastradius.model.report import Finding
    from blastradius.model.text import count

    spec = options.change_spec(change, staged, diff, base)
    with (
        progress_bar() as progress,
        Workspace(repo, not no_cache, progress, python, None, fetch, downstream or ()) as workspace,
    ):
        repository = workspace.repository
        if not repository.has_work_tree:
            raise BlastradiusError(
                "a bare repository has no place for a baseline file. Run this in a checkout."
            )
        comparison = workspace.compare(spec)
        report = workspace.analyze(comparison, Options())
        settings = settings_for(repository, comparison, "head")
        by_file: dict[str, list[Finding]] = {}
        for finding in report.findings:
            by_file.setdefault(settings.at(finding.path).baseline, []).append(finding)
        before = {path: repository.read_working_file(path) for path in by_file or [settings.baseline]}
    named = ", ".join(before)
    if failure := next((notice for notice in report.notices if notice.kind == "failure"), None):
        raise BlastradiusError(f"the analysis is incomplete, so {named} was left as it is: {failure.message}")
    rewrites, accepted = [], []
    for path, content in before.items():
        after, added = extended(path, content, by_file.get(path, []), reason)
        if added:
            rewrites.append(Rewrite(path, content, after))
            accepted.append(f"Accepted {count(added, 'finding')} in {path}. Review the file and commit it.")
    if not rewrites:
        say_if_nothing_changed(report)
        emit(plain(f"No new findings to accept; {named} was not written.") + "\n")
        return
    write_files(repository.root, rewrites)
    emit("".join(plain(line) + "\n" for line in accepted))
