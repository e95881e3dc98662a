"""Cases that hold each file once. A line that only the base has starts with `<`, one of the head with `>`."""

import re
from textwrap import dedent

from tests.cases import check


def expanded(text):
    _, *parts = re.split(r"(?m)^-- (.+) --\n", dedent(text))
    found = []
    for path, body in zip(parts[::2], parts[1::2], strict=True):
        if not re.search(r"(?m)^[<>]", body):
            found.append(f"-- {path} --\n{body}")
            continue
        for side, own, other in (("base", "<", ">"), ("head", ">", "<")):
            lines = [
                it.removeprefix(own) for it in body.splitlines(keepends=True) if not it.startswith(other)
            ]
            kept = "".join(lines) if side == "head" else re.sub(r" *#! .*", "", "".join(lines))
            found.append(f"-- {side}: {path} --\n{kept}")
    return "".join(found)


def check_edit(pattern, text):
    return check(pattern, expanded(text))


def named_cases(text):
    """The parts of a text under their `== name ==` lines."""
    _, *parts = re.split(r"(?m)^== (.+) ==\n", text)
    return dict(zip(parts[::2], parts[1::2], strict=True))
