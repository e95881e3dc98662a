"""Asks a command of the user's, usually a model, for a test, and tells it why the last one was refused."""

from __future__ import annotations

import ast
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from blastradius.execution.synth.borrowing import SuiteFile
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.synth.trial import Trial
from blastradius.execution.synth.writing import stem_of, verdict_sentence
from blastradius.execution.verify.child import Child, StoppedError
from blastradius.execution.verify.guest.selectors import selects
from blastradius.execution.verify.verdicts import Result
from blastradius.syntax.facts.source import UnreadableError, parse
from blastradius.syntax.nodes import FunctionNode, first_line, last_name

_MOST_ATTEMPTS = 3
_SECONDS = 300
_FENCED = re.compile(r"^```[\w ]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


class RejectedError(Exception):
    """The answer is no usable test. The message goes back to the generator."""


@dataclass(frozen=True)
class Generated:
    name: str
    text: str
    results: list[Result]


def generate(command: list[str], prompt: str, target: SynthTarget, trial: Trial) -> Generated:
    name = trial.placement.free_name(f"{stem_of(target.module)}_{stem_of(target.symbol.name)}")
    question, rejection = prompt, ""
    for _ in range(_MOST_ATTEMPTS):
        answer = ""
        try:
            answer = _ask(command, question)
            return _verified(name, answer, target, trial)
        except RejectedError as error:
            rejection = str(error)
        question = f"{prompt}\n## Your last answer\n\n{answer}\n\n## Why it was refused\n\n{rejection}\n"
    raise RejectedError(f"the generator failed {_MOST_ATTEMPTS} times, last because {rejection}")


def _ask(command: list[str], question: str) -> str:
    """The command is the user's own and may need their keys, so it gets their environment and folder."""
    with Child(command, Path.cwd(), os.environ) as child:
        child.write(question.encode(errors="replace"), last=True)
        try:
            answer = child.read_to_end(time.monotonic() + _SECONDS).decode(errors="replace")
        except StoppedError as error:
            raise RejectedError(f"{error}: {child.noise[-300:]}".rstrip(": ")) from error
    answer = answer.replace("\r\n", "\n").replace("\r", "\n")
    return str(max(_FENCED.findall(answer), key=len, default=answer)).strip() + "\n"


def _verified(name: str, text: str, target: SynthTarget, trial: Trial) -> Generated:
    try:
        tests = dict(_tests_in(parse(text).body, "", trial.placement.suite_file(trial.path_of(name))))
    except UnreadableError as error:
        raise RejectedError(f"the answer is not Python ({error})") from error
    if not any(map(_asserts_something, tests.values())):
        raise RejectedError("the answer holds no test function with an assertion that can fail")
    results = trial.verdicts({name: text})[name]
    lines, kept = text.split("\n"), list[Result]()
    for node, test in reversed(tests.items()):
        cases = [result for result in results if selects(f"{trial.path_of(name)}::{node}", result.test)]
        telling = [case for case in cases if _is_telling(case, target)]
        start, indent = first_line(test) - 1, " " * test.col_offset
        if (
            telling
            and _asserts_something(test)
            and all(case in telling or case.verdict == "passes-both" for case in cases)
        ):
            lines.insert(start, f"{indent}# {verdict_sentence(telling[0])}")
            kept[:0] = cases
        else:
            lines[start : test.end_lineno] = [f"{indent}pass"] if indent else []
    if not kept:
        said = (
            f"{result.test.rpartition('::')[2]} got {result.verdict}"
            + f" ({result.reason})" * bool(result.reason)
            for result in results
        )
        raise RejectedError(f"no test tells the sides apart: {'; '.join(said)}")
    return Generated(name, "\n".join(lines).rstrip() + "\n", kept)


def _is_telling(result: Result, target: SynthTarget) -> bool:
    """New code cannot be imported on base, so passing on head is all that its test can do."""
    is_new = target.change is not None and target.change.kind == "added"
    tests_new_code = is_new and (result.on_base, result.on_head) == ("import-error", "passed")
    return result.verdict in ("regression", "proves-change") or tests_new_code


def _tests_in(body: list[ast.stmt], prefix: str, file: SuiteFile) -> Iterator[tuple[str, FunctionNode]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _tests_in(node.body, f"{prefix}{node.name}::", file)
        elif isinstance(node, FunctionNode) and file.is_test(node):
            yield prefix + node.name, node


def _asserts_something(test: FunctionNode) -> bool:
    return any(
        (isinstance(node, ast.Assert) and any(isinstance(inner, ast.Name) for inner in ast.walk(node.test)))
        or (isinstance(node, ast.Call) and last_name(node).startswith(("assert", "raises", "warns")))
        for node in ast.walk(test)
    )
