"""Every public name, one a line. `python -m tests.released.surface` prints what names.txt should hold."""

import inspect
import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import typer.main
import yaml

import blastradius
import blastradius.plugin
from blastradius.engine.graph.callers import Callers
from blastradius.engine.history import Survey
from blastradius.engine.selection.select import Selection
from blastradius.execution.synth.synthesis import Synthesis
from blastradius.execution.verify.verification import Verification
from blastradius.frontends.cli.app import build_app
from blastradius.frontends.lsp import server
from blastradius.frontends.mcp.experiments import Experiments
from blastradius.frontends.mcp.questions import Questions
from blastradius.model.settings import Settings
from blastradius.rules.catalog.entries import entries
from blastradius.rules.catalog.record import Entry

ROOT = Path(__file__).parents[2]

# The records that each command prints as JSON. What is printed without one is pinned in test_surface.py.
_PRINTED = {
    "analyze": blastradius.Report,
    "callers": Callers,
    "catalog show": Entry,
    "history": Survey,
    "synth": Synthesis,
    "tests": Selection,
    "verify": Verification,
}


def public_names():
    return {
        *_command("blastradius", typer.main.get_command(build_app(""))),
        *(name for command, record in _PRINTED.items() for name in _json(f"json {command}: ", record)),
        *(f"pattern {it.id} ({it.change_type})" for it in entries()),
        *(f"setting {it.name.replace('_', '-')}" for it in fields(Settings)),
        *_python(),
        *_tools(),
        *_recipes(),
        *_editor(),
    }


def _command(words, command):
    yield f"command {words}"
    for parameter in command.params:
        for flag in parameter.opts if parameter.param_type_name == "option" else [parameter.metavar]:
            yield f"command {words} {flag}"
            yield from (f"command {words} {flag} {it}" for it in getattr(parameter.type, "choices", ()))
    for name, below in getattr(command, "commands", {}).items():
        yield from _command(f"{words} {name}", below)


def _json(path, hint):
    if is_dataclass(hint):
        for name, inner in get_type_hints(hint).items():
            yield f"{path}.{name}"
            yield from _json(f"{path}.{name}", inner)
    elif get_origin(hint) is Literal:
        yield from (f"{path} = {value}" for value in get_args(hint))
    else:
        for inner in get_args(hint):
            yield from _json(path, inner)


def _python():
    for module in (blastradius, blastradius.plugin):
        for name in module.__all__:
            exported, dotted = getattr(module, name), f"python {module.__name__}.{name}"
            yield dotted
            if inspect.isfunction(exported):
                yield from (f"{dotted}({it})" for it in inspect.signature(exported).parameters)
            else:
                members = {*vars(exported)} - {*getattr(exported, "__dataclass_fields__", ())}
                members.update(re.findall(r"\bself\.(\w+)[^=\n(]* = ", inspect.getsource(exported)))
                yield from (f"{dotted}.{it}" for it in members if not it.startswith("_"))


def _tools():
    for name, tool in {**vars(Questions), **vars(Experiments)}.items():
        if not name.startswith("_"):
            yield from (f"mcp {name}({it})" for it in inspect.signature(tool).parameters if it != "self")


def _recipes():
    action = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
    yield from (f"action {side} {name}" for side in ("inputs", "outputs") for name in action[side])
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    yield from (f"pre-commit {it['id']}" for it in hooks)
    for file in (ROOT / "blastradius").rglob("*.py"):
        read = re.findall(r'environ\.get\("(BLASTRADIUS_\w+)', file.read_text(encoding="utf-8"))
        yield from (f"variable {name}" for name in read)


def _editor():
    yield from (f"lsp {it}" for it in (server.OUTLINE, server.PAGE, server.BRANCHES, server.PLACES))
    added = json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))["contributes"]
    yield from (f"vscode setting {name}" for name in added["configuration"]["properties"])
    yield from (f"vscode command {it['command']}" for it in added["commands"])


if __name__ == "__main__":
    print(*sorted(public_names()), sep="\n")
