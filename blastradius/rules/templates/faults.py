"""Which of a template's faults the patch brings in."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.members import lacks
from blastradius.frameworks.templates.index import paths_spelling, template_at
from blastradius.frameworks.templates.locations import is_template
from blastradius.frameworks.templates.outline import Template, Word
from blastradius.model.grades import Level
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.semantic.inference.values import Instance
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol


class Fault(NamedTuple):
    word: Word
    message: str
    level: Level
    # What else tells it from another fault at the same word.
    detail: Hashable = ""
    # It may be there unseen, so that it is a fault only if the patch is what took it away.
    needs_loss: bool = False
    # The name that was probably meant.
    meant: str = ""
    # The classes that lack the attribute.
    holders: tuple[Symbol, ...] = ()
    # The template is written to do without it, so that only a rename is worth a warning.
    is_tolerated: bool = False


class Loss(NamedTuple):
    """A name whose definition the patch removes or changes."""

    cause: Symbol | str
    # The new name, if there is just one candidate.
    successor: str = ""


Wanted = Callable[[Word], bool]
Scan = Callable[[Program, Template, Wanted], Iterable[Fault]]


def introduced(
    patch: Patch,
    scan: Scan,
    losses: dict[str, Loss],
    paths: Iterable[str] | None = None,
    in_full: bool = False,
) -> Iterator[Evidence]:
    """The faults on the patch's new lines, and at the lost names, that the base did not have.

    `paths` narrows where the lost names are looked for. With `in_full`, edited templates are checked whole.
    """
    head, edited = patch.head, edited_templates(patch, patch.head)
    spelling = paths_spelling(head, losses) if paths is None else paths

    def is_wanted(word: Word) -> bool:
        if word.text in losses:
            return True
        is_new = word.span.path in edited and (in_full or is_on_new_line(patch, word))
        return is_new and not head.layout.is_test(word.span.path)  # a test may want it broken

    for path in sorted({*edited, *spelling}):
        template = template_at(head, path)
        for fault in scan(head, template, is_wanted):
            loss = losses.get(fault.word.text)
            if loss and fault.holders and not any(_had(patch, cls, fault.word.text) for cls in fault.holders):
                loss = None  # it is a namesake that went
            if (loss or not fault.needs_loss) and not _was_there(patch, scan, fault):
                yield evidence_of(fault, loss)


def evidence_of(fault: Fault, loss: Loss | None) -> Evidence:
    """With an edit where the patch itself renamed the thing."""
    word, successor = fault.word, loss.successor if loss else ""
    hint = (
        f"; it is now '{successor}'"
        if successor
        else f"; did you mean '{fault.meant}'?"
        if fault.meant
        else ""
    )
    edits = (edit(word.span, word.text, successor),) if successor else ()
    cause = loss.cause if loss else f"{word.span.path}::<module>"
    is_meant = fault.is_tolerated and not successor
    return Evidence(
        word.span, fault.message + hint, cause, at_most=fault.level, edits=edits, often_unwanted=is_meant
    )


@memoized
def edited_templates(patch: Patch, program: Program) -> list[str]:
    """The templates of this revision that the other one lacks or has otherwise."""
    return [
        path for path in patch.changed_paths if path in program.snapshot.files and is_template(program, path)
    ]


def is_on_new_line(patch: Patch, word: Word) -> bool:
    """Whether the word's line, in the head, is one that its file did not have."""
    return word.span.line in _new_lines(patch, word.span.path)


def only_one(names: Collection[str]) -> str:
    """The name if there is no other, and otherwise the empty string."""
    return next(iter(names)) if len(names) == 1 else ""


@memoized
def _new_lines(patch: Patch, path: str) -> set[int]:
    old = {line.strip() for line in template_at(patch.base, path).text.split("\n")}
    lines = template_at(patch.head, path).text.split("\n")
    return {number for number, line in enumerate(lines, 1) if line.strip() not in old}


def _had(patch: Patch, cls: Symbol, name: str) -> bool:
    former = patch.counterpart(cls) if patch.base.module(cls.path) is not cls.module else cls
    return former is not None and lacks(patch.base, Instance(former), name) is None


def _was_there(patch: Patch, scan: Scan, fault: Fault) -> bool:
    """In an edited template, the fault may have come along with text from another one."""
    path, name = fault.word.span.path, fault.word.text
    earlier = edited_templates(patch, patch.base) if path in patch.changed_paths else [path]
    return any(fault.detail in _details(patch.base, scan, other, name) for other in earlier)


@memoized
def _details(program: Program, scan: Scan, path: str, name: str) -> set[Hashable]:
    return {old.detail for old in scan(program, template_at(program, path), lambda word: word.text == name)}
