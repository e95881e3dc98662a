"""Seeded record classes are called for real, and the report must name the calls that fail and no others.

`RECORD_SEEDS=2000 pytest tests/frameworks/test_record_constructors.py` tries more of them.
"""

import os
import random
import sys
import types
import warnings

import pytest
from pydantic import ValidationError

from tests.cases import analyze_files
from tests.frameworks.generated_records import HEAD, NAMES, STYLES, family

SEEDS = int(os.environ.get("RECORD_SEEDS", "25"))
OTHER_KEYWORDS = [*(f"{name}_in" for name in NAMES), "key", "keyed", "A", "_a", "_env_file"]


def calls_of(name):
    chance = random.Random(name)
    for _ in range(8):
        keywords = chance.sample(NAMES, chance.randint(0, 4)) + chance.sample(
            OTHER_KEYWORDS, chance.randint(0, 1)
        )
        passed = ["1"] * chance.choice([0, 0, 0, 1, 2])
        passed += [f"{keyword}={None if keyword == '_env_file' else 1}" for keyword in keywords]
        yield f"{name}({', '.join(passed)})"


def outcome(call, namespace):
    """True if it runs, False if its arguments do not fit, and None if it fails for another reason."""
    try:
        eval(call, namespace)
    except ValidationError as error:
        kinds = {problem["type"] for problem in error.errors() if not str(problem["loc"]).startswith("('_")}
        # What a call of settings leaves out may be in the environment.
        is_sure = "BaseSettings" not in namespace or "extra_forbidden" in kinds
        return False if is_sure and not any(kind.startswith(("int_", "list_")) for kind in kinds) else None
    except TypeError:
        return False
    except AttributeError:
        return None
    return True


@pytest.mark.parametrize("style", STYLES)
def test_the_calls_that_fail_are_reported(style, monkeypatch):
    head = HEAD
    if style == "settings":
        pytest.importorskip("pydantic_settings")
        head += "from pydantic_settings import BaseSettings\n"
    module = types.ModuleType("generated")
    monkeypatch.setitem(sys.modules, "generated", module)
    exec(head, vars(module))
    sources, calls = [], []
    for seed in range(SEEDS):
        source, names, is_readable = family(style, seed)
        with warnings.catch_warnings(action="ignore"):
            try:
                exec(source, vars(module))
            except (TypeError, ValueError, NameError, RuntimeError, AttributeError, SyntaxError):
                continue  # the library refuses the definition
            sources.append(source)
            for call in (call for name in names for call in calls_of(name)):
                if style != "settings" or "(1" not in call:  # by position, settings take options
                    calls.append((call, outcome(call, vars(module)), is_readable, source))
    base = {"records.py": head + "".join(sources)}
    uses = "from records import *\n" + "".join(f"{call}\n" for call, *_ in calls)
    report = analyze_files(base, base | {"uses.py": uses}, hears_witness=False)
    reported = {finding.line - 2 for finding in report.findings if finding.level != "note"}
    assert report.is_complete
    false = [f"{source}{call}" for at, (call, runs, _, source) in enumerate(calls) if runs and at in reported]
    assert not false, f"{len(false)} of {len(calls)}\n" + "\n\n".join(sorted(false, key=len)[:4])
    failing = [at for at, (_, runs, is_readable, _) in enumerate(calls) if runs is False and is_readable]
    missed = [f"{calls[at][3]}{calls[at][0]}" for at in failing if at not in reported]
    assert not missed, f"{len(missed)} of {len(failing)}\n" + "\n\n".join(sorted(missed, key=len)[:4])
