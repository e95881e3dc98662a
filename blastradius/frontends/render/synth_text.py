"""What `synth` did, for a terminal or a pipe."""

from __future__ import annotations

from typing import get_args

from blastradius.execution.synth.synthesis import Synthesis
from blastradius.execution.verify.verdicts import Verdict
from blastradius.frontends.render.terminal import Page
from blastradius.frontends.render.verify_text import tally, verdict_row, write_notices
from blastradius.model.text import count


def render(synthesis: Synthesis, colour: bool) -> str:
    page = Page(colour, full=False)
    results = sorted(synthesis.results, key=lambda result: get_args(Verdict).index(result.verdict))
    if results:
        written = f"{count(len(results), 'test')} in {count(len(synthesis.files), 'file')}"
        page.line(("bold", f"Wrote {written}: {tally(result.verdict for result in results)}."))
        page.line()
    else:
        why = "" if synthesis.untested else ": the change has no target"
        page.line(("bold", f"No test was written{why}."))
    for result in results:
        verdict_row(page, result.verdict, result.test, result.example, result.about)
    if synthesis.untested:
        page.heading("Not tested")
    for untested in synthesis.untested:
        page.line(("place", f"  {untested.target}"))
        page.paragraph(("", "    "), untested.reason, "dim")
    write_notices(page, synthesis.notices)
    return page.text()
