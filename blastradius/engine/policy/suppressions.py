"""The ignore comments of a comparison, and which of them the patch adds."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from blastradius.engine.policy.comments import Ignore, can_hold_comments, ignores_in
from blastradius.engine.policy.files import Trust
from blastradius.model.report import Finding, Silencer
from blastradius.rules.catalog.spelling import did_you_mean
from blastradius.storage.snapshot.tree import Comparison, Snapshot

# A comment and one pattern that it names.
_Claim = tuple[Ignore, str]

# How a comment of the base is known again in the head. The strictest come first, so a copy is the new one.
_IDENTITIES: tuple[Callable[[Ignore], Hashable], ...] = (
    lambda ignore: (ignore.path, ignore.scope, ignore.statement_words),
    lambda ignore: (ignore.path, ignore.scope, ignore.line_words or ignore.statement_words),
    lambda ignore: (ignore.scope, ignore.statement_words),
    lambda ignore: (ignore.path, ignore.statement_words),
)


class Suppressions:
    def __init__(
        self, comparison: Comparison, changed: Sequence[str], findings: Sequence[Finding], trust: Trust
    ) -> None:
        self._trust = trust
        in_head = _ignores(comparison.head, [*changed, *(f.path for f in findings if f.side == "head")])
        touched = _claims(in_head, changed)
        wanted = [*(changed if touched else ()), *(f.path for f in findings if f.side == "base")]
        in_base = _ignores(comparison.base, wanted)
        self._by_side = {"head": in_head, "base": in_base}
        self._added = added_claims(touched, _claims(in_base, changed))
        self._disobeyed = set(self._added if trust == "base" else ())

    def covering(self, finding: Finding) -> Ignore | None:
        for ignore in self._by_side[finding.side].get(finding.path, ()):
            is_obeyed = finding.side == "base" or (ignore, finding.pattern) not in self._disobeyed
            if is_obeyed and ignore.covers(finding):
                return ignore
        return None

    def silencers(self) -> Iterator[Silencer]:
        for ignore in dict.fromkeys(ignore for ignore, _ in self._added):
            from blastradius.rules.catalog.entries import ids

            unknown = [pattern for pattern in ignore.patterns if pattern not in ids()]
            faults = [f"There is no pattern {name!r}.{did_you_mean(name, ids())}" for name in unknown]
            if not ignore.patterns:
                faults.append("It names no pattern, so it silences nothing.")
            detail = f"ignore[{', '.join(ignore.patterns)}] {ignore.reason}".rstrip()
            if faults:
                detail += f" ({' '.join(faults)})"
            obeyed = self._trust == "head" and len(unknown) < len(ignore.patterns)
            yield Silencer("comment", ignore.path, ignore.line, detail, obeyed)


def _ignores(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, list[Ignore]]:
    readable = [path for path in dict.fromkeys(paths) if path in snapshot.files and can_hold_comments(path)]
    contents = snapshot.read_many(readable) if readable else ()
    return {path: ignores_in(path, content) for path, content in zip(readable, contents, strict=True)}


def _claims(ignores: dict[str, list[Ignore]], paths: Sequence[str]) -> list[_Claim]:
    return [
        (ignore, pattern)
        for path in paths
        for ignore in ignores.get(path, ())
        for pattern in dict.fromkeys(ignore.patterns or [""])
    ]


def added_claims(head: list[_Claim], base: list[_Claim]) -> list[_Claim]:
    """Each claim of the base vouches for one of the head."""
    for identity in _IDENTITIES:
        unused = defaultdict(list)
        for ignore, pattern in base:
            unused[identity(ignore), pattern].append((ignore, pattern))
        unvouched = []
        for ignore, pattern in head:
            if vouchers := unused[identity(ignore), pattern]:
                vouchers.pop()
            else:
                unvouched.append((ignore, pattern))
        head, base = unvouched, [claim for vouchers in unused.values() for claim in vouchers]
    return head
