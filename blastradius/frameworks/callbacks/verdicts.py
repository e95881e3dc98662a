"""Whether one piece of wiring fits, in one revision."""

import ast
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from blastradius.model.grades import Confidence
from blastradius.syntax.ancestry import Span, parent
from blastradius.syntax.signatures import RECEIVER, Arguments, Signature
from blastradius.syntax.symbols import Symbol

Place = ast.AST | Symbol | Span
Key = tuple[str | Symbol, ...]


class Verdict(NamedTuple):
    """What fits gets one too, so that two revisions can be compared."""

    # What is asked, in words that do not depend on the revision.
    key: Key
    at: Place
    cause: Symbol | str
    # Empty if it fits.
    problem: str = ""
    confidence: Confidence = "certain"
    # The name may come from outside the repository, so its absence counts only if the base had it.
    needs_precedent: bool = False
    # With this hint it counts all the same, as a warning.
    suspicion: str | None = None
    # Another verdict tells of the same fault.
    is_echo: bool = False
    # The name that is looked up, and the string, keyword or text that a rename would have to edit.
    name: str = ""
    spelled: ast.AST | Span | None = None
    # The names on offer, each with something that stays the same when it is renamed.
    known: Mapping[str, Hashable] = {}


def called_with(
    function: Symbol,
    arguments: Arguments,
    key: Key,
    at: Place,
    caller: str,
    confidence: Confidence = "certain",
) -> Iterator[Verdict]:
    """The verdicts on a call that `caller` makes. `self` is added to the arguments of a method."""
    if not function.function:
        return
    signature = Signature.of(function.function)
    is_bound = function.is_method and "staticmethod" not in function.decorators
    bound = signature.bind(arguments.after(RECEIVER) if is_bound else arguments)
    known = {param.name: number for number, param in enumerate(signature.params) if param.takes_keyword}
    fine = Verdict(key, at, function, confidence=confidence, known=known)
    label = f"{function.qualname}()"
    instead = f"; it requires '{bound.missing[0]}'" if bound.missing else ""
    faults = dict.fromkeys(bound.unexpected, f"which {label} does not take{instead}")
    faults |= dict.fromkeys(bound.repeated, f"which {label} already gets by position")
    for name, value in arguments.keywords:
        problem = f"{caller} passes '{name}', {faults[name]}" if name in faults else ""
        yield fine._replace(key=(*key, name), problem=problem, name=name, spelled=value and _key_of(value))
    for name in bound.missing:
        problem = f"{label} requires '{name}', which {caller} does not pass"
        yield fine._replace(key=(*key, "requires", name), problem=problem, is_echo=bool(faults))
    if bound.surplus:
        problem = f"{caller} passes {bound.surplus} more by position than {label} takes"
        yield fine._replace(key=(*key, "surplus"), problem=problem)


def _key_of(value: ast.expr) -> ast.AST | None:
    above = parent(value)
    if isinstance(above, ast.Dict) and value in above.values:
        return above.keys[above.values.index(value)]
    return above if isinstance(above, ast.keyword) else None
