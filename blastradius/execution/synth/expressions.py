"""Texts on which a regular expression that the patch edits matches otherwise than before."""

from __future__ import annotations

import ast
import re
import string
import warnings
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache

from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from blastradius.execution.synth.drawing import draw
from blastradius.execution.verify.revisions import Revisions
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.facts.source import UnreadableError, decode, parse

_LOOKS_LIKE_ONE = re.compile(r"\\[bdswBDSW.]|\][+*?{]|\.[+*]|\(\?|\(\S+\|\S+\)")
_MOST_EDITED = 4
_DRAWN = 40
_KEPT = 3
# A badly written expression takes time exponential in this.
_LONGEST = 20
_ALPHABET = string.ascii_letters + string.digits + string.punctuation + " "


@lru_cache(maxsize=1)
def telling_texts(revisions: Revisions) -> list[str]:
    pairs = []
    for path in revisions.changed_sources:
        before, after = (_expressions_in(snapshot, path) for snapshot in revisions.snapshots.values())
        pairs += [
            (old, new) for new in sorted(after - before) for old in get_close_matches(new, before - after, 1)
        ]
    return [text for pair in pairs[:_MOST_EDITED] for text in _telling(*pair)]


def _expressions_in(snapshot: Snapshot, path: str) -> set[str]:
    try:
        tree = parse(decode(snapshot.read(path)) if path in snapshot.files else "")
    except UnreadableError:
        return set()
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    texts = (value.decode("latin-1") if isinstance(value, bytes) else value for value in values)
    return {text for text in texts if isinstance(text, str) and _LOOKS_LIKE_ONE.search(text)}


def _telling(old: str, new: str) -> Iterator[str]:
    """Matches of either, also inside a word. The shortest, and the longest since it says more."""
    with warnings.catch_warnings(action="ignore"), suppress(re.error, HypothesisException):
        drawn = (draw(st.from_regex(it, fullmatch=True, alphabet=_ALPHABET), _DRAWN) for it in (old, new))
        texts = {form for group in drawn for text in group for form in (text, f"a{text}", f"{text}a")}
        found = [text for text in texts if len(text) <= _LONGEST and _match(old, text) != _match(new, text)]
        found.sort(key=lambda text: (len(text), text))
        yield from dict.fromkeys([*found[: _KEPT - 1], *found[-1:]])


def _match(expression: str, text: str) -> object:
    found = re.search(expression, text)
    return found and (found.span(), found.groups())
