"""The suggested edits of findings as code actions."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from lsprotocol import types

from blastradius.frontends.lsp.places import Places
from blastradius.frontends.render.safe_text import plain
from blastradius.frontends.render.wording import name_of
from blastradius.model.report import Finding
from blastradius.model.text import clipped, count

_LONGEST_QUOTE = 40

Fixable = Callable[[Sequence[Finding]], list[Finding]]


def actions_for(
    findings: Sequence[Finding], path: str, asked: types.Range, places: Places, fixable: Fixable
) -> Iterator[types.CodeAction]:
    """One for each finding on the lines asked about, and one for all that share its cause."""
    offered = [other for other in findings if other.edits]
    here = [
        other
        for other in offered
        if other.path == path and other.line - 1 <= asked.end.line and asked.start.line <= other.end_line - 1
    ]
    for finding in here:
        if fixable([finding]):
            yield _action(_title(finding), [finding], places)
    for cause in dict.fromkeys(other.cause for other in here):
        alike = [other for other in offered if other.cause == cause]
        if len(alike) > 1 and len(fixed := fixable(alike)) > 1:
            yield _action(f"Fix {count(len(fixed), 'place')} that use {name_of(cause)}", fixed, places)


def _title(finding: Finding) -> str:
    first, *others = finding.edits
    old, new = (clipped(" ".join(name.split()), _LONGEST_QUOTE) for name in (first.old_text, first.new_text))
    what = f"Replace '{old}' with '{new}'" if old and new else f"Insert '{new}'" if new else f"Remove '{old}'"
    return f"{what}, and {count(len(others), 'more edit')}" if others else what


def _action(title: str, findings: Sequence[Finding], places: Places) -> types.CodeAction:
    changes: dict[str, list[types.TextEdit]] = defaultdict(list)
    edits = list(dict.fromkeys(edit for finding in findings for edit in finding.edits))
    for edit in edits:
        changes[places.uri(edit.path)].append(types.TextEdit(places.range(edit), edit.new_text))
    return types.CodeAction(
        plain(title),
        types.CodeActionKind.QuickFix,
        edit=types.WorkspaceEdit(changes=dict(changes)),
        data={"edits": hashlib.sha256(ascii(edits).encode()).hexdigest()},
    )


def with_versions(edit: types.WorkspaceEdit, versions: Mapping[str, int]) -> types.WorkspaceEdit:
    """The same edit, in the form that an editor refuses once one of its buffers has changed."""
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=versions.get(uri)), list(edits)
            )
            for uri, edits in (edit.changes or {}).items()
        ]
    )
