"""What libraries do with functions and classes is known by qualified name, not by spelling."""

import pytest

from tests.cases import check

CALLBACK = """
-- base: jobs.py --
def run(job): ...
-- head: jobs.py --
def run(job, queue): ...
-- use.py --
from concurrent.futures import ThreadPoolExecutor
from functools import reduce as fold
from threading import Thread as Worker
from jobs import run
def start(jobs, unknown):
    {line}
"""


@pytest.mark.parametrize(
    "line",
    [
        "Worker(target=run, args=(1,))  #! required-param-added error",
        "ThreadPoolExecutor().submit(run, 1)  #! required-param-added error",
        "unknown.submit(run, 1)  #! required-param-added warning",
        "unknown.Timer(1, run, args=(1,))",
        "fold(run, jobs)",
    ],
)
def test_only_a_known_library_call_proves_that_a_callback_fails(line):
    check("required-param-added", CALLBACK.format(line=line))


def test_fields_are_read_behind_aliases():
    check(
        "required-field-added",
        """
        -- base: shapes.py --
        from dataclasses import dataclass
        @dataclass
        class Box:
            width: int
        -- head: shapes.py --
        from dataclasses import dataclass, field as option
        from typing import ClassVar as Shared
        @dataclass
        class Box:
            width: int
            made: Shared[int]
            height: int = option(repr=False)
        -- use.py --
        from shapes import Box
        Box(1)  #! required-field-added error
        Box(1, 2)
        """,
    )


def test_a_method_named_dict_is_not_an_empty_dict():
    check(
        "call-mismatch",
        """
        -- service.py --
        def create(*, title): ...
        -- head: views.py --
        from service import create
        def submit(form):
            create(**form.dict())
            create(**dict())  #! call-mismatch error
        """,
    )
