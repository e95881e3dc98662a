"""A small fix was made in one copy of some code, and not in the other."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.omissions.clones import (
    Tokens,
    are_counterparts,
    are_namesakes,
    flat,
    likeness,
    possible_twins,
    statements,
    tokens,
    words,
)
from blastradius.rules.omissions.small_fixes import Fix, essential, small_fixes
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.definitions import decorated_source_of
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.edited_code import calls_among, nodes_among
from blastradius.syntax.nodes import dotted, string_of
from blastradius.syntax.symbols import Symbol

_MOST_TOKENS = 600
# How alike two functions must be and how many tokens long, for an edited line and for an inserted one.
_COUNTERPARTS = (0.5, 10), (0.8, 12)
_NAMESAKES = (0.7, 12), (0.85, 14)
_STRANGERS = (0.8, 17), (0.9, 28)
_LIKE_LINES = 0.8
# In statements, the old and the new together.
_A_REWRITE = 4
_GENERIC = frozenset((*dir(builtins), *dir(str), *dir(dict), "abort", "commit", "rollback", "close"))


@detector("sibling-not-updated")
def sibling_not_updated(patch: Patch) -> Iterator[Evidence]:
    told: set[Symbol] = set()
    fixes = small_fixes(patch)
    for fix in fixes:
        needed = words(fix.dropped[:1])[:1]
        for twin in possible_twins(patch.head, fix.new, needed, words([*fix.dropped, *statements(fix.old)])):
            # Whoever repeated an insertion has looked for the copies, so only an exact one was overlooked.
            is_repeated = not fix.dropped and sum(flat(other.added) == flat(fix.added) for other in fixes) > 1
            if twin not in told and (place := _unfixed_place(patch, fix, twin, is_repeated)):
                told.add(twin)
                lacks = "still has the old line" if fix.dropped else "lacks the new lines here"
                message = f"{fix.new.qualname} was changed, and its twin {twin.qualname} {lacks}"
                yield Evidence(place, message, fix.new, often_unwanted=_may_be_meant(patch, fix, twin, place))


def _may_be_meant(patch: Patch, fix: Fix, twin: Symbol, place: ast.AST) -> bool:
    """Whether the change looks like a rewrite or a feature, or the twin's line is merely similar."""
    if fix.new.name.lower().replace("_", "").startswith(("setup", "teardown")) and patch.head.is_test(
        fix.new
    ):
        return True  # each test prepares what it needs
    if _only_starts_to_await(fix) and not isinstance(twin.node, ast.AsyncFunctionDef):
        return True
    is_namesake = are_namesakes(fix.new, twin)
    if is_namesake and type(fix.new.node) is not type(twin.node):
        return False
    if fix.dropped:
        is_similar = not is_namesake and tokens(place) != tokens(fix.dropped[0])
        return is_similar or _adds_entries(fix) or len(fix.dropped) + len(fix.added) > _A_REWRITE
    is_novel = any(word not in fix.old.module.text for word in {*words(fix.added)} - _GENERIC)
    return not isinstance(fix.added[0], ast.If) and (is_novel or not is_namesake)


def _only_starts_to_await(fix: Fix) -> bool:
    """Whether each edited line now awaits something, as where a blocking call gives way to its variant."""
    was, now = (
        sum(type(node) is ast.Await for node in nodes_among(side)) for side in (fix.dropped, fix.added)
    )
    return not was and now == len(fix.dropped) == len(fix.added)


def _adds_entries(fix: Fix) -> bool:
    """Whether the function imports something more, to return a longer table."""
    old, new = (
        sum(len(node.keys) for node in nodes_among(side) if isinstance(node, ast.Dict))
        for side in (fix.dropped, fix.added)
    )
    return 0 < old < new and len(nodes_in(fix.new, ast.ImportFrom)) > len(nodes_in(fix.old, ast.ImportFrom))


def _unfixed_place(patch: Patch, fix: Fix, twin: Symbol, must_be_exact: bool) -> ast.AST | None:
    other = patch.change_of(twin)
    # A twin that the patch edits was looked at. One that it adds can still be a copy of the old lines.
    is_seen = other and (essential(patch, other.added) if other.base else not fix.dropped)
    if is_seen or _delegates(twin, fix.new) or _delegates(fix.new, twin):
        return None
    lines = statements(twin)
    if len(lines) > 3 * len(statements(fix.old)) + 3:  # too long to be alike, and costly to compare
        return None
    old = flat(statements(fix.old))
    # Where the fix is one variable for another, their names matter.
    by_name = flat(fix.dropped) == flat(fix.added)
    keys = [tokens(line, by_name) for line in lines]
    was, added = ([tokens(node, by_name) for node in side] for side in (statements(fix.old), fix.added))
    if len(old) > _MOST_TOKENS or any(line in keys and line not in was for line in added[:1]):
        return None
    if fix.dropped:
        dropped = [tokens(node, by_name) for node in fix.dropped]
        # Special methods look alike by convention, so a merely similar line in one says nothing.
        at = _same_lines(dropped, [] if twin.is_special and twin.path != fix.new.path else added, keys)
    else:
        at = _same_gap(fix, keys)
    if at is None or _lacks_the_fixed_call(fix, keys[at]) or _is_about_another_thing(fix, twin):
        return None
    if twin.is_property and len(lines) == 1 and twin.name != fix.new.name:
        return None  # one-line flags of a class look alike, and each answers its own question
    bars = _NAMESAKES if are_namesakes(fix.new, twin) else _STRANGERS
    bar, shortest = (_COUNTERPARTS if are_counterparts(patch.head, fix.new, twin) else bars)[not fix.dropped]
    alike = likeness(old, flat(lines))
    is_twin = len(old) >= shortest and alike >= (0.95 if must_be_exact else bar)
    is_behind = by_name or alike > likeness(flat(statements(fix.new)), flat(lines))
    return lines[at] if is_twin and is_behind else None


def _lacks_the_fixed_call(fix: Fix, line: Tokens) -> bool:
    """Whether the fix is in the arguments of a call that the twin's line does not make."""
    kept = [*map(tokens, calls_among(fix.added))]
    names = {tokens(call.func)[0] for call in calls_among(fix.added)}
    edited = [tokens(call.func)[0] for call in calls_among(fix.dropped[:1]) if tokens(call) not in kept]
    return any(name in names and name not in line for name in edited)


def _is_about_another_thing(fix: Fix, twin: Symbol) -> bool:
    """Whether new lines are about a name that the twin does without, or a class or table that it lacks."""
    if fix.dropped or type(fix.new.node) is not type(twin.node):
        return False
    work = [line for line in fix.added if not isinstance(line, ast.Raise | ast.Return)]
    old, lines = statements(fix.old), statements(twin)
    ours, theirs = _subjects(old), _subjects(lines)
    foreign = {*words(work), *_subjects(work)} - {*words(lines), *theirs, *_GENERIC}
    is_same_subject = ours <= theirs or theirs <= ours
    if is_same_subject and twin.name != fix.new.name:
        return not foreign.isdisjoint(words(old))
    return bool(foreign) and not is_same_subject


def _subjects(lines: list[ast.AST]) -> set[str]:
    texts = " ".join(string_of(node) or "" for node in nodes_among(lines))
    classes = {word for word in words(lines) if word[0].isupper()}
    return classes | {*re.findall(r"\b(?:FROM|INTO|UPDATE) (\w+)", texts)}


def _same_lines(dropped: list[Tokens], added: list[Tokens], keys: list[Tokens]) -> int | None:
    if sum(map(len, dropped)) < 4:
        return None
    if all(line in keys for line in dropped):
        return keys.index(dropped[0])
    # A test for another class asks another question.
    if len(dropped) != 1 or len(added) != 1 or "isinstance" in dropped[0]:
        return None
    # The twin's line may speak of other things, if it has all that the fix removed and nothing that it added.
    old, new = Counter(dropped[0]), Counter(added[0])
    for at, key in enumerate(keys):
        has = Counter(key)
        is_as_before = all(has[token] == old[token] for token in (old - new) + (new - old))
        if is_as_before and old != new and likeness(dropped[0], key) >= _LIKE_LINES:
            return at
    return None


def _same_gap(fix: Fix, keys: list[Tokens]) -> int | None:
    """The twin's statement before which the new lines are missing."""
    new = statements(fix.new)
    if fix.added[0] not in new:
        return None
    first, was = new.index(fix.added[0]), [*map(tokens, statements(fix.old))]
    before = [line for line in map(tokens, new[:first]) if line in was][-1:]
    after = [tokens(node) for node in new[first:] if node not in fix.added and tokens(node) in was][:1]
    gaps = (
        at
        for at in range(len(keys) + 1)
        if _match(keys[max(0, at - 1) : at], before) and _match(keys[at : at + 1], after)
    )
    return next((min(at, len(keys) - 1) for at in gaps if keys), None)


def _match(theirs: list[Tokens], ours: list[Tokens]) -> bool:
    return len(theirs) == len(ours) and all(alike >= _LIKE_LINES for alike in map(likeness, theirs, ours))


def _delegates(twin: Symbol, function: Symbol) -> bool:
    if twin.name == function.name or function.name not in decorated_source_of(twin):
        return False
    return any(
        dotted(call.func) in (function.name, f"self.{function.name}") for call in nodes_in(twin, ast.Call)
    )
