"""Runs the detectors, and turns their evidence into findings: level, fingerprint, order, one per fault."""

from __future__ import annotations

import ast
import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from blastradius.diff.patch import Patch
from blastradius.model.errors import BlastradiusError
from blastradius.model.grades import LEVELS, Level, mildest
from blastradius.model.report import Finding, Notice
from blastradius.rules.broken_code.witness.hearing import witness
from blastradius.rules.catalog import entries, plugins
from blastradius.rules.registry import built_in
from blastradius.rules.shared.evidence import Detector, Evidence
from blastradius.rules.shared.plugin_api import as_detector
from blastradius.syntax.ancestry import Span, holder_of, span_of
from blastradius.syntax.symbols import Symbol

# These only say "look here", which any other finding about the same cause and caller says better.
_GENERAL = ("cascade-blindness",)
# Of two findings that give way the earlier stays, and a misspelled name says more than an unlisted one.
_LAST = (*_GENERAL, "dependency-missing")
_WITNESS = "what types show"
_LONGEST_SOURCE = 400
_MORE_SOURCE_LINES = 20


def detect(patch: Patch, hears_witness: bool = True) -> list[Finding]:
    added = {name: as_detector(plugin.detect) for name, plugin in plugins.installed().items()}
    detectors = {**added, **built_in()}
    patch.notices += [Notice("failure", message) for message in plugins.failures().values()]
    found: list[tuple[Finding, bool]] = []

    def run(name: str, evidence_of: Callable[[], Iterable[tuple[str, Evidence]]]) -> None:
        with _surviving(patch, name), patch.cuts.asked_by(name):
            found.extend(
                [
                    (_finding(patch, pattern, evidence), evidence.gives_way)
                    for pattern, evidence in evidence_of()
                ]
            )

    with ExitStack() as running:
        testimony: Callable[[], list[tuple[str, Evidence]]] = list
        with _surviving(patch, _WITNESS), patch.cuts.asked_by(_WITNESS):
            testimony = running.enter_context(witness(patch)) if hears_witness else list
        # General ones last, so that `--deep` spends its questions on the edges that decide a finding.
        for pattern in sorted(detectors, key=lambda pattern: pattern in _LAST):
            run(pattern, partial(_labelled, pattern, detectors[pattern], patch))
        run(_WITNESS, testimony)
    findings = _without_echoes(found)
    findings.sort(
        key=lambda finding: (
            LEVELS.index(finding.level),
            finding.path,
            finding.line,
            finding.column,
            finding.pattern,
            finding.message,
        )
    )
    return _with_fingerprints(_one_per_fault(findings))


def _labelled(pattern: str, detector: Detector, patch: Patch) -> Iterator[tuple[str, Evidence]]:
    return ((pattern, evidence) for evidence in detector(patch))


@contextmanager
def _surviving(patch: Patch, name: str) -> Iterator[None]:
    """A check that crashes costs only its own findings, and the report says so."""
    try:
        yield
    except BlastradiusError:
        raise
    except Exception as error:
        if os.environ.get("BLASTRADIUS_DEBUG"):
            raise
        message = (
            f"the check for {name} crashed ({type(error).__name__}: {error}), so its findings are missing"
        )
        patch.notices.append(Notice("failure", message))


def _without_echoes(found: list[tuple[Finding, bool]]) -> list[Finding]:
    """Drops each finding that gives way, if an error or warning stands on its lines already."""
    kept: list[Finding] = []
    taken: set[tuple[str, int]] = set()
    for finding, gives_way in sorted(found, key=lambda pair: pair[1]):
        lines = {(finding.path, line) for line in range(finding.line, finding.end_line + 1)}
        if not gives_way or taken.isdisjoint(lines):
            kept.append(finding)
            taken |= lines if finding.level != "note" and finding.side == "head" else set()
    return kept


def _finding(patch: Patch, pattern: str, evidence: Evidence) -> Finding:
    entry = entries.entry(pattern)
    program = patch.base if evidence.side == "base" else patch.head
    at, symbol = evidence.at, None
    if isinstance(at, Symbol):
        span, symbol = span_of(at.node) if at.node else Span(at.path, 1, 1, 1, 1), at
    elif isinstance(at, ast.AST):
        span, symbol = span_of(at), holder_of(at)
    else:
        span = at
    if (module := program.module(span.path)) and not module.outline.problem:
        lines, symbol = module.lines, symbol or module.symbol_at(span.line)
    else:
        content = program.snapshot.read(span.path) if span.path in program.snapshot.files else b""
        lines = content.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")
    level = mildest(entry.level, evidence.at_most, _level_proved(patch, evidence))
    return Finding(
        pattern,
        entry.change_type,
        "note" if evidence.often_unwanted else level,
        *span,
        cause=evidence.cause.id if isinstance(evidence.cause, Symbol) else evidence.cause,
        fingerprint="",
        message=evidence.message,
        confidence=evidence.confidence,
        side=evidence.side,
        symbol=symbol.id if symbol else "",
        source=lines[span.line - 1][:_LONGEST_SOURCE] if span.line <= len(lines) else "",
        remedy=evidence.remedy or entry.remedy,
        # A notebook's columns are those of its cells, not of its JSON, so an edit would corrupt it.
        edits=() if any(edit.path.endswith(".ipynb") for edit in evidence.edits) else evidence.edits,
        lowered_from=level if evidence.often_unwanted and level != "note" else None,
        more_source=tuple(
            line[:_LONGEST_SOURCE] for line in lines[span.line : span.end_line][:_MORE_SOURCE_LINES]
        ),
    )


def _level_proved(patch: Patch, evidence: Evidence) -> Level:
    if evidence.confidence != "possible":
        return "error" if evidence.confidence == "certain" else "warning"
    if not isinstance(evidence.cause, Symbol):
        return "note"
    name = evidence.cause.name
    return "warning" if patch.head.is_unique_name(name) and patch.base.is_unique_name(name) else "note"


def _one_per_fault(findings: list[Finding]) -> list[Finding]:
    """The findings come gravest first, and the first at a place wins."""
    explained = {
        (other.symbol, other.cause)
        for other in findings
        if other.pattern not in _GENERAL and other.symbol != other.cause
    }
    kept: dict[object, Finding] = {}
    for finding in findings:
        if finding.pattern not in _GENERAL or (finding.symbol, finding.cause) not in explained:
            place = (
                finding.side,
                finding.path,
                finding.line,
                finding.column,
                finding.end_line,
                finding.end_column,
            )
            fault = (
                finding.cause
                if finding.change_type == "contract-change"
                else (finding.pattern, finding.message)
            )
            kept.setdefault((place, fault), finding)
    return list(kept.values())


def _with_fingerprints(findings: list[Finding]) -> list[Finding]:
    """Made of what stays when lines shift. Equal places in one symbol are told apart by their order."""
    seen: Counter[str] = Counter()
    marked = {}
    for number, finding in sorted(enumerate(findings), key=lambda it: (it[1].line, it[1].column)):
        code = "".join(finding.source.partition("#")[0].split())
        identity = "\0".join([finding.pattern, finding.symbol or finding.path, finding.cause, code])
        seen[identity] += 1
        digest = hashlib.sha256(f"{identity}\0{seen[identity]}".encode("utf-8", "replace"))
        marked[number] = replace(finding, fingerprint=digest.hexdigest()[:20])
    return [marked[number] for number in range(len(findings))]
