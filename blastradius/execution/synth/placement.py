"""Where the new tests will lie, and what they must carry because no conftest there supplies it."""

from __future__ import annotations

import ast
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname, join

from blastradius.execution.synth.borrowing import SuiteFile, names_in
from blastradius.execution.synth.probes import needed_imports
from blastradius.execution.verify.choice import OUTSIDE_FOLDER
from blastradius.execution.verify.run_environment import RunEnvironment
from blastradius.execution.verify.runner_choice import Runner, RunnerChoice
from blastradius.frameworks.settings import SETUP_NAMES
from blastradius.syntax.nodes import is_prose


class Placement:
    """`folder` is relative to the repository. For an `out` outside it, that is a made-up folder."""

    def __init__(self, environment: RunEnvironment, out: Path) -> None:
        self.out = out
        self._revisions = environment.revisions
        self._head = environment.revisions.snapshots["head"]
        real = out.resolve()
        self.is_inside = real.is_relative_to(environment.repository)
        choice = RunnerChoice(self._head, self._revisions.layout)
        near = choice.for_new_tests(self._revisions.test_folder or self._revisions.source_folder)
        home = near.folder if near.kind == "django" else environment.prefix
        inside = real.relative_to(environment.repository).parts if self.is_inside else (home, OUTSIDE_FOLDER)
        self.folder = join("", *inside)
        # The files suit the project's runner, unless they lie where it would not be the one to run them.
        self.runner = near if choice.usual_in(self.folder) == near else Runner("pytest")
        self._files: dict[str, SuiteFile] = {}
        self._taken = {basename(path) for path in self._head.files}

    def suite_file(self, path: str) -> SuiteFile:
        if path not in self._files:
            self._files[path] = SuiteFile(self._head, path, self._revisions.layout)
        return self._files[path]

    def free_name(self, stem: str) -> str:
        """Unlike every file name in the repository too, since pytest refuses two modules of one name."""
        name, number = f"test_{stem}_change.py", 1
        while name in self._taken or (self.out / name).exists() or (self.out / name).is_symlink():
            number += 1
            name = f"test_{stem}_change_{number}.py"
        self._taken.add(name)
        return name

    def missing_packages(self) -> list[Path]:
        """The `__init__.py` files without which Django's runner would not look into the folder."""
        if self.runner.kind != "django" or not self.is_inside:
            return []
        depth = len(Path(self.folder).relative_to(self.runner.folder).parts)
        folders = [self.out.resolve(), *self.out.resolve().parents][:depth]
        return [file for folder in folders if not (file := folder / "__init__.py").exists()]

    def shown(self, name: str) -> str:
        return join(self.folder, name) if self.is_inside else str(self.out.resolve() / name)

    @cached_property
    def existing_folder(self) -> str:
        """The nearest folder that both scratch copies have; the same conftest files apply there."""
        sides = [self._revisions.combined("base", "head").files, self._head.files]
        folder = self.folder
        while folder and not all(any(path.startswith(f"{folder}/") for path in side) for side in sides):
            folder = dirname(folder)
        return folder

    def unseen_conftests(self, folder: str) -> list[SuiteFile]:
        """Those that apply to tests in `folder` and not to ours, nearest first."""
        found = []
        while folder and not f"{self.folder}/".startswith(f"{folder}/"):
            if join(folder, "conftest.py") in self._head.files:
                found.append(self.suite_file(join(folder, "conftest.py")))
            folder = dirname(folder)
        return found

    @cached_property
    def prelude_lines(self) -> list[str]:
        """What an unseen conftest does before the project can be imported, such as `django.setup()`."""
        lines = []
        for conftest in reversed(self.unseen_conftests(self._revisions.test_folder)):
            actions = [statement for statement in conftest.body if _prepares_imports(statement)]
            code = [conftest.text_of(action) for action in actions]
            if code:
                lines += [
                    *needed_imports(conftest.needed_by(()).imports, "\n".join(code)).values(),
                    "",
                    *code,
                ]
        return lines


def _prepares_imports(statement: ast.stmt) -> bool:
    is_action = isinstance(statement, ast.Expr | ast.Assign | ast.If) and not is_prose(statement)
    names = names_in(statement)
    sets_variable = "os" in names and ast.unparse(statement).startswith("os.environ")
    return is_action and "__file__" not in names and (sets_variable or bool(names & SETUP_NAMES))
