"""What `demo` tells around a sample's report."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from blastradius.engine.workspace import Workspace
from blastradius.frontends.render.formats import render
from blastradius.frontends.render.json_report import to_data
from blastradius.frontends.render.safe_text import inert_json
from blastradius.frontends.render.terminal import Page
from blastradius.frontends.samples import CHANGE, Sample, samples
from blastradius.model.errors import BlastradiusError
from blastradius.model.progress import Progress
from blastradius.model.report import Report
from blastradius.model.text import count
from blastradius.storage.snapshot.selection import ChangeSpec

if TYPE_CHECKING:
    from blastradius.execution.synth.synthesis import Synthesis
    from blastradius.execution.verify.verification import Verification

_SECONDS_TO_SEARCH = 60
_REPEATS = 1


@dataclass(frozen=True)
class Proof:
    """`failing_test` is the source of the first generated test that fails on head."""

    verification: Verification
    synthesis: Synthesis
    failing_test: str


def listing(format: str, colour: bool) -> str:
    if format == "json":
        rows = [
            {"name": sample.name, "title": sample.title, "requires": sample.requires} for sample in samples()
        ]
        return inert_json({"samples": rows}) + "\n"
    page = Page(colour, full=True)
    _list(page, samples())
    return page.text()


def check_provable(sample: Sample, format: str) -> None:
    if format not in ("text", "json"):
        raise BlastradiusError(f"--verify has no {format} form. Use --format text or --format json.")
    if missing := " ".join(sample.missing_packages()):
        raise BlastradiusError(
            f"running the {sample.name} sample needs {missing}. Install that beside blastradius "
            f"({sys.executable} -m pip install {missing}), or leave out --verify."
        )


def prove(workspace: Workspace, progress: Progress) -> Proof:
    from blastradius.execution.synth.synthesis import Synthesizer
    from blastradius.execution.verify.isolation import Isolation
    from blastradius.execution.verify.setup import open_change
    from blastradius.execution.verify.verification import Request, verify

    root = workspace.repository.root
    with open_change(workspace, ChangeSpec(CHANGE), Isolation(sys.executable)) as (
        environment,
        report,
        patch,
    ):
        verification = verify(environment, report, patch, Request(repeats=_REPEATS), progress)
        synthesis = Synthesizer(environment, report, patch.head, root / "tests", _REPEATS, progress).run(
            _SECONDS_TO_SEARCH
        )
    failing = [result.test.split("::") for result in synthesis.results if result.verdict == "regression"]
    sources = (_function_in((root / path).read_text(encoding="utf-8"), name) for path, *_, name in failing)
    return Proof(verification, synthesis, next(sources, ""))


def told(
    sample: Sample, report: Report, proof: Proof | None, format: str, colour: bool, names_others: bool
) -> str:
    if format == "json" and proof:
        parts = {"verify": to_data(proof.verification), "synth": to_data(proof.synthesis)}
        return inert_json({**to_data(report), **parts}) + "\n"
    if format != "text":
        return render(report, format)
    opening, closing = Page(colour, full=True), Page(colour, full=True)
    opening.line(("bold", sample.title))
    opening.paragraph(("", ""), sample.story, "dim")
    parts_told = [opening.text(), _step("analyze", colour), render(report, "text", colour=colour)]
    if proof:
        parts_told += _proof_told(proof, colour)
    elif names_others:
        closing.heading(
            "More samples", "blastradius demo NAME; add --verify to see the fault proved by a test"
        )
        _list(closing, [other for other in samples() if other != sample])
        parts_told.append(closing.text())
    return "".join(parts_told)


def _proof_told(proof: Proof, colour: bool) -> list[str]:
    from blastradius.frontends.render import synth_text as synth_text
    from blastradius.frontends.render import verify_text as verify_text

    page = Page(colour, full=True)
    page.line()
    for line in proof.failing_test.split("\n"):
        page.line(f"    {line}")
    page.line()
    own = [result.on_head for result in proof.verification.results if result.tests_from == "head"]
    ours = sum(result.verdict == "regression" for result in proof.synthesis.results)
    theirs = "The patch's tests pass" if "passed" in own and "failed" not in own else "The patch's tests fail"
    page.line(
        ("bold", f"{theirs}. Of ours, {count(ours, 'test')} passed before the patch and failed with it.")
    )
    return [
        _step("verify", colour),
        verify_text.render(proof.verification, colour),
        _step("synth --out tests", colour),
        synth_text.render(proof.synthesis, colour),
        page.text(),
    ]


def _step(command: str, colour: bool) -> str:
    page = Page(colour, full=True)
    page.heading(f"$ blastradius {command} {CHANGE}")
    page.line()
    return page.text()


def _list(page: Page, listed: list[Sample]) -> None:
    width = max(len(sample.name) for sample in listed)
    for sample in listed:
        page.line(("place", f"  {sample.name:<{width}}  "), sample.title)


def _function_in(text: str, name: str) -> str:
    return next(block for block in text.split("\n\n\n") if f"def {name}(" in block).rstrip()
