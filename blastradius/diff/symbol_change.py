"""One symbol that differs between the revisions."""

import ast
from collections.abc import Iterator
from functools import cached_property

from blastradius.diff.bodies import Alignment, Body
from blastradius.diff.contracts import SignatureDiff, call_style, fields_reordered
from blastradius.model.report import ChangeKind
from blastradius.syntax.nodes import end, start
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Signature
from blastradius.syntax.structure import head_key, head_nodes, structure_key
from blastradius.syntax.symbols import Symbol


class SymbolChange:
    def __init__(self, kind: ChangeKind, old: Body | None, new: Body | None) -> None:
        either = new or old
        assert either is not None
        self.kind = kind
        self.base = old.symbol if old else None
        self.head = new.symbol if new else None
        # The head's symbol, or the base's if it was removed.
        self.symbol: Symbol = either.symbol
        # For a module: the names under which it now imports something else.
        self.rebound: list[str] = []
        self._old, self._new = old, new

    def __repr__(self) -> str:
        return f"<{self.kind} {self.symbol.id}>"

    @cached_property
    def alignment(self) -> Alignment | None:
        return Alignment(self._old, self._new) if self._old and self._new else None

    @property
    def added(self) -> list[ast.AST]:
        """The head's statements and `except` clauses that the base's symbol lacks, or has elsewhere."""
        return self.alignment.added if self.alignment else self._new.statements if self._new else []

    @property
    def dropped(self) -> list[ast.AST]:
        return self.alignment.dropped if self.alignment else self._old.statements if self._old else []

    @cached_property
    def signatures(self) -> SignatureDiff | None:
        old, new = self.base and self.base.function, self.head and self.head.function
        return SignatureDiff.between(Signature.of(old), Signature.of(new)) if old and new else None

    @property
    def body_changed(self) -> bool:
        return not self._old or not self._new or self._old.shape != self._new.shape

    @cached_property
    def heads_changed(self) -> bool:
        """Whether the `def` or `class` lines or their decorators differ, the name aside."""
        return self._head_shapes(self._old, True) != self._head_shapes(self._new, True)

    @cached_property
    def changes_behaviour(self) -> bool:
        """False if only annotations, the name or the place differ, or optional parameters were appended."""
        if self._fields_reordered:
            return True
        if self.body_changed or self.rebound or self._decorators(self.base) != self._decorators(self.head):
            return True
        if self._same_but_for_annotations:
            return self.heads_changed and bool(set(self.symbol.decorators) - _IGNORE_ANNOTATIONS)
        diff = self.signatures
        return diff is None or diff.may_break_calls or bool(diff.changed_defaults) or self._style_changed

    @cached_property
    def changed_lines(self) -> list[int]:
        lines: set[int] = set()
        for clause in (*self.added, *(self._new.heads if self._new and self.heads_changed else ())):
            placed = [node for node in head_nodes(clause) if hasattr(node, "lineno")]
            if placed:
                first = start(placed[0])[0]
                # A compound statement ends with its body, which is not part of the clause.
                ends = [end(node)[0] for node in placed[hasattr(clause, "body") :]] if placed[1:] else []
                lines.update(range(first, max([first, *ends]) + 1))
        return sorted(lines)

    def differences(self) -> Iterator[str]:
        base, head = self.base, self.head
        if base is None or head is None:
            return
        if self.signatures:
            yield from self.signatures.sentences()
        if self._style_changed:
            yield f"was {call_style(base)}, is now {call_style(head)}"
        if base.kind != head.kind:
            yield f"was a {base.kind}, is now a {head.kind}"
        if self._decorators(base) != self._decorators(head):
            yield from self._decorator_sentences(base, head)
        elif self.heads_changed and head.kind == "class":
            yield "bases changed"
        elif self.heads_changed and self._same_but_for_annotations:
            yield "annotations changed"
        if self._fields_reordered:
            yield "fields reordered"
        yield from (f"'{name}' now imports something else" for name in self.rebound)
        if self.body_changed:
            yield {"variable": "value changed", "module": "import-time code changed"}.get(
                head.kind, "body changed"
            )

    @property
    def _same_but_for_annotations(self) -> bool:
        return self._head_shapes(self._old, False) == self._head_shapes(self._new, False)

    @property
    def _fields_reordered(self) -> bool:
        return bool(self.base and self.head and fields_reordered(self.base, self.head))

    @property
    def _style_changed(self) -> bool:
        return bool(
            self.signatures and self.base and self.head and call_style(self.base) != call_style(self.head)
        )

    @staticmethod
    def _decorator_sentences(base: Symbol, head: Symbol) -> list[str]:
        lost = [f"@{name} removed" for name in base.decorators if name not in head.decorators]
        gained = [f"@{name} added" for name in head.decorators if name not in base.decorators]
        return lost + gained or ["decorators changed"]

    @staticmethod
    def _decorators(symbol: Symbol | None) -> list[object]:
        written = getattr(symbol.node, "decorator_list", ()) if symbol else ()
        return [
            structure_key(decorator)
            for decorator in written
            if not refers_to(decorator, "typing.override", "typing.final")
        ]

    @staticmethod
    def _head_shapes(body: Body | None, annotated: bool) -> list[object]:
        found: list[object] = []
        for head in body.heads if body else ():
            parts = head_key(head, annotated)
            assert isinstance(parts, tuple)
            if annotated and body:
                found.append(body.symbol.module.outline.type_parameters_at(start(head)[0]))
            found.append(parts[:-1])  # the name is a definition's first field, and so the last part
        return found


# Any other decorator may read annotations, as FastAPI's and typer's do.
_IGNORE_ANNOTATIONS = frozenset(
    "staticmethod classmethod property cached_property abstractmethod setter override final contextmanager "
    "cache lru_cache wraps fixture".split()
)
