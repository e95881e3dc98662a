"""Asks jedi what an attribute is, and translates its answer into our symbols."""

from __future__ import annotations

import ast
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.semantic.program import Program
from blastradius.storage.snapshot.listing import stays_inside
from blastradius.syntax.ancestry import module_of, span_of
from blastradius.syntax.facts.isolated import Isolated, WorkerLost
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.semantic.deep.worker import Place

MOST_QUESTIONS = 2000
_MOST_LOST_WORKERS = 3
_HUNG_AFTER_SECONDS = 120


class JediOpinion:
    def __init__(self, program: Program, most_questions: int = MOST_QUESTIONS) -> None:
        # Questions put to jedi, and those left out by the bound or by a failure.
        self.asked = 0
        self.unanswered = 0
        self._program = program
        self._most_questions = most_questions
        self._worker = Isolated("blastradius.semantic.deep.worker", "definitions", _HUNG_AFTER_SECONDS)
        self._lost_workers = 0
        self._scratch: TemporaryDirectory[str] | None = None
        self._answers: dict[ast.Attribute, list[Symbol] | None] = {}

    def definitions(self, node: ast.Attribute) -> list[Symbol] | None:
        """None if jedi cannot tell; an empty list if the attribute is from outside the repository."""
        if node not in self._answers:
            places = self._ask(node)
            self.unanswered += places is None
            self._answers[node] = self._symbols_at(places) if places else None
        return self._answers[node]

    def close(self) -> None:
        self._most_questions = 0
        self._worker.close()
        if self._scratch:
            self._scratch.cleanup()

    def _ask(self, node: ast.Attribute) -> list[Place] | None:
        if self.asked >= self._most_questions or self._lost_workers >= _MOST_LOST_WORKERS:
            return None
        self.asked += 1
        module, span = module_of(node), span_of(node)
        text = module.outline.rewritten or module.text
        try:
            places: list[Place] | None = self._worker(
                *self._setting, module.path, text, span.end_line, span.end_column - 2
            )
        except (WorkerLost, OSError):
            self._lost_workers += 1
            return None
        return places

    @cached_property
    def _setting(self) -> tuple[str, str, tuple[str, ...]]:
        """A copy that holds nothing but Python source, a private cache folder, and the import roots."""
        self._scratch = TemporaryDirectory(prefix="blastradius-deep-", ignore_cleanup_errors=True)
        scratch, program = Path(self._scratch.name).resolve(), self._program
        paths = [
            path for path in program.files.blobs if path.endswith((".py", ".pyi")) and stays_inside(path)
        ]
        for path, content in program.snapshot.read_available(paths):
            file = scratch / "copy" / path
            if len(content) <= MAX_FILE_BYTES:
                with suppress(OSError):  # a name that this file system refuses only leaves jedi knowing less
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content)
        one_per_folder = {path.rpartition("/")[0]: path for path in paths}.values()
        roots = sorted({"", *map(program.layout.root_of, one_per_folder)}, key=lambda root: (len(root), root))
        return str(scratch / "copy"), str(scratch / "cache"), tuple(roots)

    def _symbols_at(self, places: list[Place]) -> list[Symbol] | None:
        found: list[Symbol] = []
        for path, line, name, holder in places:
            if path is None:
                if self._may_be_overridden(name, holder):
                    return None
                continue
            module = self._program.module(path)
            named = module.named(name) if module else []
            here = [
                symbol for symbol in named if any(one.line <= line <= one.end_line for one in symbol.bindings)
            ]
            if not here or here[-1].kind == "import":  # an attribute of an instance may hold anything
                return None
            found.append(here[-1])
        return list(dict.fromkeys(found))

    def _may_be_overridden(self, name: str, outside_class: str) -> bool:
        """Whether a class of ours is built on that class from outside, and has a method of this name."""
        owners = [
            definition.owner for definition in self._program.files.definitions(name) if definition.owner
        ]
        bases = (base for owner in owners for base in self._program.classes.outside_bases(owner))
        return any(base.rpartition(".")[2] == outside_class for base in bases)
