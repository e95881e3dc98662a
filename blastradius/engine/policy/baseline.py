"""The baseline file: findings that a team has accepted, by fingerprint."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from blastradius.engine.policy.files import (
    Trust,
    WorkingTree,
    content_in,
    content_on_disk,
    syntax_fault,
    text_of,
)
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Finding, Silencer
from blastradius.model.settings import Settings
from blastradius.storage.snapshot.tree import Comparison

_VERSION = 1

# The reason for each accepted fingerprint.
Baseline = Mapping[str, str]


def baseline_for(
    repository: WorkingTree | None, comparison: Comparison, settings: Settings, trust: Trust
) -> Baseline:
    """The baseline that counts. It is chosen as the settings file is."""
    path, base, head = settings.baseline, comparison.base, comparison.head
    content = None
    if trust == "head" and repository is not None and base.files.get(path) == head.files.get(path):
        content = content_on_disk(repository, path)
    if content is None:
        content = content_in(base if trust == "base" else head, path)
    return {entry["fingerprint"]: str(entry.get("reason", "")) for entry in _entries(path, content)}


def extended(path: str, content: bytes | None, findings: Sequence[Finding], reason: str) -> tuple[bytes, int]:
    """The file with these findings accepted too, and how many of them it lacked."""
    entries = _entries(path, content)
    try:
        text_of(content or b"", "strict")
    except UnicodeError as error:  # writing it again would garble the reasons that people gave
        raise BlastradiusError(f"the baseline {path} is not UTF-8. Save it as UTF-8.") from error
    known = {entry["fingerprint"] for entry in entries}
    new = [
        {
            "fingerprint": finding.fingerprint,
            "pattern": finding.pattern,
            "path": finding.path,
            "message": finding.message,
            "reason": reason,
        }
        for finding in findings
        if finding.fingerprint not in known
    ]
    # Sorted, so that two branches seldom add at the same place.
    accepted = sorted([*entries, *new], key=lambda entry: (str(entry.get("path")), entry["fingerprint"]))
    text = json.dumps({"version": _VERSION, "accepted": accepted}, indent=2, ensure_ascii=False) + "\n"
    line_end = "\r\n" if content and b"\r" in content else "\n"
    return text.replace("\n", line_end).encode("utf-8", "backslashreplace"), len(new)


def added_entries(comparison: Comparison, path: str, trust: Trust) -> Iterator[Silencer]:
    if comparison.head.files.get(path) in (None, comparison.base.files.get(path)):
        return
    try:
        content = content_in(comparison.head, path) or b""
        entries = _entries(path, content)
    except BlastradiusError as error:
        yield Silencer("baseline", path, 1, str(error), obeyed=False)
        return
    try:
        known = {entry["fingerprint"] for entry in _entries(path, content_in(comparison.base, path))}
    except BlastradiusError:
        known = set()
    lines = {
        fingerprint: number
        for number, line in enumerate(text_of(content).split("\n"), 1)
        for fingerprint in re.findall(r'"fingerprint"\s*:\s*"([^"]*)"', line)
    }
    for entry in entries:
        if (fingerprint := entry["fingerprint"]) not in known:
            claimed = f" ({entry['pattern']} in {entry['path']})" if {"pattern", "path"} <= set(entry) else ""
            detail = f"accepts {fingerprint}{claimed}"
            if entry.get("reason"):
                detail += f": {entry['reason']}"
            yield Silencer("baseline", path, lines.get(fingerprint, 1), detail, obeyed=trust == "head")


def _entries(path: str, content: bytes | None) -> list[dict[str, Any]]:
    text = text_of(content or b"")
    if not text.strip():
        return []
    remedy = "Correct it, or delete it and run `blastradius baseline` again."
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        fault = syntax_fault(text, error)
        raise BlastradiusError(f"the baseline {path} is not valid JSON: {fault}. {remedy}") from error
    match document:
        case {"version": int(version)} if version > _VERSION:
            raise BlastradiusError(
                f"the baseline {path} has version {version}, from a later release. Upgrade blastradius."
            )
        case {"version": int(), "accepted": list(entries)} if all(
            isinstance(entry, dict) and isinstance(entry.get("fingerprint"), str) for entry in entries
        ):
            return entries
    raise BlastradiusError(
        f'the baseline {path} needs a "version" that is a whole number, '
        f'and "accepted" entries with a "fingerprint" each. {remedy}'
    )
