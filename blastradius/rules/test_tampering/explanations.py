"""Whether the project's code, or the way that a test was edited, explains why the test gave way."""

import ast
import re
from collections import Counter
from collections.abc import Sequence

from blastradius.diff.patch import Patch
from blastradius.rules.test_tampering.assertions import Claim
from blastradius.rules.test_tampering.matching import BATCH_OF_CHECKS, matching_of
from blastradius.rules.test_tampering.normalize import constants_in
from blastradius.rules.test_tampering.subjects import changed_data, may_behave_differently
from blastradius.rules.test_tampering.test_steps import Check
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.word_search import search_modules
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

_SHORTEST_PHRASE = 4
_SHORTEST_TEXT = 10


def is_ordinary_loss(patch: Patch, test: Symbol, lost: Sequence[Check]) -> bool:
    """Whether the checks go with code that goes, or give their place to checks of the new behaviour."""
    if is_amid_new_tests(patch, lost):
        return True
    if not may_behave_differently(patch, test):
        return False
    is_replaced = _new_checks_by_file(patch)[test.path] >= max(1, len({check.node for check in lost}))
    return is_replaced or _takes_code_out(patch) or any(_is_given_up(patch, check.claim) for check in lost)


def is_amid_new_tests(patch: Patch, lost: Sequence[Check]) -> bool:
    """Whether the patch writes a batch of new assertions, and no fewer than the test lost."""
    return _new_assertions(patch) >= max(BATCH_OF_CHECKS, len({check.node for check in lost}))


def code_says_so(patch: Patch, test: Symbol, claim: Claim) -> bool:
    """Whether the text that the test now expects is written out in the code: the test is catching up."""
    text = string_of(claim.message or claim.expected) or ""
    words = re.findall(r"[^\W\d]\w+", text)
    if not words or len(text) < _SHORTEST_TEXT:
        return False
    head = patch.head
    holding = frozenset.intersection(*(head.files.containing(word) for word in words))
    paths = {path for path in holding if not head.layout.is_test(path)}
    modules = search_modules(head, paths, test.path, "some", "files that may hold an expected text")
    return any(text in module.text for module in modules)


@memoized
def _new_assertions(patch: Patch) -> int:
    return len({check.node for check in matching_of(patch).gains})


@memoized
def _new_checks_by_file(patch: Patch) -> Counter[str]:
    return Counter(script.test.path for script, checks in matching_of(patch).fresh.items() for _ in checks)


def _changed_code_and_data(patch: Patch) -> set[str]:
    return {*(change.symbol.path for change in patch.source_changes), *changed_data(patch)}


@memoized
def _takes_code_out(patch: Patch) -> bool:
    functions = [change for change in patch.source_changes if change.symbol.kind == "function"]
    if any(change.head and len(change.dropped) > len(change.added) for change in functions):
        return True
    deleted = (path for path in _changed_code_and_data(patch) if path not in patch.head.snapshot.files)
    return not all(map(patch.base.layout.is_test, deleted))


def _is_given_up(patch: Patch, claim: Claim) -> bool:
    """Whether the patch takes out of the code what the check expected: a text, or a `raise`."""
    if claim.relation == "raises" and claim.message is None:
        return real_name(claim.expected) in _raises_dropped(patch)
    before, after = _changed_texts(patch)
    phrases = _phrases(claim.message or claim.expected)
    return any(before.count(phrase) > after.count(phrase) for phrase in phrases)


def _phrases(term: ast.expr | None) -> list[str]:
    """The longest run of words in each string. Numbers and signs are often filled in, or a pattern."""
    strings = [constant for constant in constants_in(term) if isinstance(constant, str)]
    longest = [max(re.split(r"\\\w|[^\w ]|\d", string), key=len).strip() for string in strings]
    return [phrase for phrase in longest if len(phrase) >= _SHORTEST_PHRASE]


@memoized
def _raises_dropped(patch: Patch) -> Counter[str]:
    balance: Counter[str] = Counter()
    for change in patch.source_changes:
        balance.update(real_name(node.exc) for node in change.dropped if isinstance(node, ast.Raise))
        balance.subtract(real_name(node.exc) for node in change.added if isinstance(node, ast.Raise))
    return +balance


@memoized
def _changed_texts(patch: Patch) -> tuple[str, str]:
    """All changed code and templates outside the tests, before and after."""
    own = sorted(path for path in _changed_code_and_data(patch) if not patch.head.layout.is_test(path))
    before, after = (
        "\n".join(file_texts(side, [path for path in own if path in side.snapshot.files]).values())
        for side in (patch.base, patch.head)
    )
    return before, after
