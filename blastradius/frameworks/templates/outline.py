"""What a template refers to, in the same terms for both engines."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Literal, NamedTuple

from blastradius.semantic.constants import HOLE
from blastradius.syntax.ancestry import Span

_DEEPEST = 40
Engine = Literal["django", "jinja"]
_ADDRESS = (
    r"""(?<![\w:.-])(?:href|action|formaction|hx-(?:get|post|put|patch|delete))=(?:"([^"\n]*)"|'([^'\n]*)')"""
)


class Word(NamedTuple):
    text: str
    span: Span


class Local(NamedTuple):
    """A variable that the template binds: to what `source` reads, or to each of its items."""

    source: Read | None = None
    is_item: bool = False


Scope = Mapping[str, Local]


class Read(NamedTuple):
    """A variable and the attributes behind it, as in `book.author.name`."""

    words: tuple[Word, ...]
    # What the template itself has bound the variable to; None where it comes from the context.
    local: Local | None
    # How many of the first words the template can do without, since it tests them or has a default.
    optional_words: int
    is_conditional: bool
    blocks: tuple[str, ...]
    # The words, by position, that Jinja calls.
    called: frozenset[int] = frozenset()


class Inclusion(NamedTuple):
    name: Word
    kind: Literal["extends", "include", "import"]
    # The variables that it is given beside the context or, if `is_isolated`, in place of it.
    scope: Scope
    is_isolated: bool = False
    is_optional: bool = False
    is_conditional: bool = False


class Invocation(NamedTuple):
    """A tag, a filter or a function with its arguments, or the URL name with those of a link."""

    kind: Literal["tag", "filter", "function", "link"]
    name: Word
    positional: int = 0
    keywords: tuple[str, ...] = ()
    unpacks: bool = False
    # A link under `as`, which swallows the error.
    is_optional: bool = False


class Load(NamedTuple):
    library: Word
    # Empty where the whole library is loaded.
    names: tuple[Word, ...] = ()


class Template:
    """Filled by the reader of its engine."""

    def __init__(self, path: str, text: str, engine: Engine) -> None:
        self.path = path
        self.text = text
        self.engine = engine
        self.reads: list[Read] = []
        self.inclusions: list[Inclusion] = []
        self.invocations: list[Invocation] = []
        self.links: list[Invocation] = []
        self.loads: list[Load] = []
        self.static_files: list[Word] = []
        # Paths that are written out in the markup, with `HOLE` for each computed part.
        self.addresses: list[Word] = []
        # The text, with `HOLE` over each character that is not plain HTML.
        self.markup = ""
        self.blocks: set[str] = set()
        # Every name that it binds anywhere.
        self.bound: set[str] = set()
        # Those of them that may be seen outside the tag that binds them.
        self.assigned: set[str] = set()
        # Why it was read only in part.
        self.problem = ""
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def word(self, offset: int, text: str) -> Word:
        """The text that stands at this offset."""
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] + 1
        return Word(text, Span(self.path, line, column, line, column + len(text)))

    def find_addresses(self, markup: str) -> None:
        """`markup` is the text with `HOLE` over each character of a tag, a variable or a comment."""
        markup = re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda comment: HOLE * len(comment[0]), markup)
        self.markup = markup
        for found in re.finditer(_ADDRESS, markup):
            group = 1 if found[1] is not None else 2
            written = re.split("[?#]", found[group])[0]
            path = re.sub(f"{HOLE}+", HOLE, written)
            if re.match(f"{HOLE}?/(?!/)", path) and "{%" not in self.text[found.start() : found.end()]:
                self.addresses.append(self.word(found.start(group), written)._replace(text=path))


class _Frame(NamedTuple):
    tag: str
    scope: Scope
    tested: frozenset[str]
    block: str


class Nesting:
    """The tags that are open at the place which a reader has come to."""

    def __init__(self, template: Template) -> None:
        self.scope: Scope = {}
        self._template = template
        self._frames: list[_Frame] = []

    @property
    def is_conditional(self) -> bool:
        return any(frame.tag in ("if", "macro") for frame in self._frames[-_DEEPEST:])

    def open(self, tag: str, block: str = "") -> None:
        self._frames.append(_Frame(tag, self.scope, frozenset(), block))
        self._template.blocks.update(filter(None, [block]))

    def close(self, tag: str) -> None:
        if self._frames and self._frames[-1].tag == tag:
            frame = self._frames.pop()
            self.scope = self.scope if tag == "if" else frame.scope

    def note_tests(self, reads: Iterable[Read]) -> None:
        """Up to the end of the innermost tag, the template knows whether these are there."""
        if self._frames:
            tested = {_dotted(read.words) for read in reads} | self._frames[-1].tested
            self._frames[-1] = self._frames[-1]._replace(tested=frozenset(tested))

    def bind(self, names: Scope) -> None:
        if self._frames and self._frames[-1].tag == "if":  # behind the branch, it may be either value
            names = dict.fromkeys(names, Local())
        self.scope = {**self.scope, **names}
        self._template.bound.update(names)

    def assign(self, names: Scope) -> None:
        """Like `bind`, for a tag that has no end."""
        self.bind(names)
        self._template.assigned.update(names)

    def read(self, words: Iterable[Word], is_optional: bool, called: Iterable[int] = ()) -> Read:
        """Records a read at this place."""
        chain = tuple(words)
        tested = [f"{test}." for frame in self._frames[-_DEEPEST:] for test in frame.tested]
        covered = (
            length
            for length in range(len(chain), 0, -1)
            if is_optional or any(test.startswith(f"{_dotted(chain[:length])}.") for test in tested)
        )
        blocks = tuple(frame.block for frame in self._frames[-_DEEPEST:] if frame.block)
        local = self.scope.get(chain[0].text)
        found = Read(chain, local, next(covered, 0), self.is_conditional, blocks, frozenset(called))
        self._template.reads.append(found)
        return found


def _dotted(words: Iterable[Word]) -> str:
    return ".".join(word.text for word in words)
