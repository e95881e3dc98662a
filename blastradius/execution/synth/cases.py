"""Rewrites a draft as a method of a test case, for the runners that collect nothing else."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from blastradius.execution.synth.drafts import Draft

_BASES = {"django": ("django.test", "SimpleTestCase"), "unittest": ("unittest", "TestCase")}
_IMPORTS = {
    "os": "import os",
    "patch": "from unittest.mock import patch",
    "StringIO": "from io import StringIO",
}
_ASSERTIONS = {ast.Eq: "assertEqual", ast.Is: "assertIs", ast.In: "assertIn", ast.NotIn: "assertNotIn"}
_PRINTED = "capsys.readouterr().out"
_SETS_VARIABLE = "monkeypatch.setenv"


def as_method(draft: Draft, stem: str, runner: str) -> Draft:
    if runner not in _BASES or draft.owner:
        return draft
    module, base = _BASES[runner]
    settings = [line for line in draft.body if line.startswith(_SETS_VARIABLE)]
    variables = dict(ast.literal_eval(line.removeprefix(_SETS_VARIABLE)) for line in settings)
    prints = any(_PRINTED in line for line in draft.body)
    header = [
        *([f"@patch.dict(os.environ, {variables!r})"] if variables else []),
        *(["@patch('sys.stdout', new_callable=StringIO)"] if prints else []),
        "def {name}(self, printed):" if prints else "def {name}(self):",
    ]
    name = re.sub(r"^\d+", "", stem).title().replace("_", "")
    return replace(
        draft,
        owner=f"class {name}ChangeTests({base}):",
        header="\n".join(header),
        body=tuple(without_pytest(line) for line in draft.body if line not in settings),
        imports={**_IMPORTS, **draft.imports, base: f"from {module} import {base}"},
    )


def without_pytest(statement: str) -> str:
    statement = statement.replace(_PRINTED, "printed.getvalue()")
    if statement.startswith("with "):
        return statement.replace("pytest.raises(", "self.assertRaises(")
    match ast.parse(statement).body if statement.startswith("assert ") else None:
        case [ast.Assert(ast.Compare(left, [operator], [right]), None)] if type(operator) in _ASSERTIONS:
            sides = (ast.get_source_segment(statement, side) or "" for side in (left, right))
            return f"self.{_ASSERTIONS[type(operator)]}({', '.join(sides)})"
    return statement
