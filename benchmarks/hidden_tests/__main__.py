"""Replays commits without their tests, and prints the first three targets beside the hidden tests.

`select` writes commits.jsonl by this rule. Of each application, walk the first parents from the tip in
findings/histories.jsonl, past the commits that the findings benchmark uses. Take those that add a
`def test...`, and change one to five other Python files by at most 200 lines. The first eight are `tuned`:
targets were developed on them. The next eight are `held-out`.

`replay` prints what a labeller needs. A commit is a hit if one of the first three targets names both the way
in that an added test takes (the route, command, task or function that it calls) and the outcome that this
test asserts (the status, exception, value or field). "Assert on the result" names no outcome. A statement
is wrong if it is false of the changed code; a condition that is only incomplete is not counted.

`score` counts both in labels.jsonl, which is model-labelled: a row for each held-out commit and each of two
builds. The two outputs for a commit were labelled side by side, in random order and without their builds.

`places` needs no labels: it counts the commits in which the author added a test to the first proposed file.
"""

import argparse
import json
import re
import shlex
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.measuring import PRODUCT, git

HERE = Path(__file__).parent
_APPLICATIONS = ("healthchecks", "bookwyrm", "netbox", "saleor", "beets")
_SETS = ("tuned", "held-out")
_EACH = 8
_TEST_PATH = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=("select", "replay", "places", "score"))
    parser.add_argument(
        "clones", type=Path, nargs="?", help="the folder that holds a clone of each application"
    )
    parser.add_argument("--product", default=PRODUCT, help="the command of the build to replay")
    parser.add_argument("--set", choices=_SETS, default=_SETS[0], help="the commits to replay")
    options = parser.parse_args()
    if options.job == "score":
        labels = _rows(HERE / "labels.jsonl")
        for build in dict.fromkeys(label["build"] for label in labels):
            own = [label for label in labels if label["build"] == build]
            hits, wrong = (sum(label[field] for label in own) for field in ("hit", "wrong"))
            print(f"{build}: {hits} of {len(own)}, with {wrong} wrong statements")
    elif options.clones is None:
        parser.error(f"{options.job} needs the folder of clones")
    elif options.job == "select":
        rows = [
            json.dumps({"set": _SETS[place // _EACH], "application": name, "commit": commit}) + "\n"
            for name in _APPLICATIONS
            for place, commit in enumerate(
                islice(_commits_with_tests(options.clones / name), _EACH * len(_SETS))
            )
        ]
        (HERE / "commits.jsonl").write_text("".join(rows), encoding="utf-8")
    else:
        replays = (
            row | replay(options.clones / row["application"], row["commit"], options.product)
            for row in _rows(HERE / "commits.jsonl")
            if row["set"] == options.set
        )
        if options.job == "places":
            found = list(map(_is_in_place, replays))
            print(f"{sum(found)} of {len(found)}")
        else:
            for replayed in replays:
                print(json.dumps(replayed), flush=True)


def replay(clone: Path, commit: str, product: str) -> dict[str, Any]:
    """The first targets of the commit without its changes to tests, and those changes."""
    sides = (f"{commit}^", commit)
    paths = git(clone, "diff", "--name-only", "--no-renames", *sides).splitlines()
    hidden = [path for path in paths if _TEST_PATH.search(path)]
    patch = git(clone, "diff", "--binary", *sides, "--", *(path for path in paths if path not in hidden))
    command = [*shlex.split(product), "analyze", "--diff", "-", "--base", sides[0], "--format", "json"]
    done = subprocess.run(
        [*command, "--fail-on", "never"],
        cwd=clone,
        input=patch,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return {
        "targets": json.loads(done.stdout)["targets"][:3],
        "hidden": git(clone, "diff", "-U0", *sides, "--", *hidden),
    }


def _is_in_place(replayed: dict[str, Any]) -> bool:
    proposed = next((target["test_file"] for target in replayed["targets"] if target["test_file"]), None)
    return any(
        f"+++ b/{proposed}\n" in part and re.search(r"(?m)^\+\s*(async )?def test", part)
        for part in replayed["hidden"].split("diff --git ")
    )


def _commits_with_tests(clone: Path) -> Iterator[str]:
    histories = _rows(HERE.parent / "findings" / "histories.jsonl")
    history = next(row for row in histories if row["repository"].endswith(f"/{clone.name}"))
    older = ("--first-parent", "--min-parents=1", f"--skip={history['commits']}", "-600", history["tip"])
    for commit in git(clone, "rev-list", *older, "--", "*.py").split():
        sides = (f"{commit}^", commit)
        counts = git(clone, "diff", "--numstat", "--no-renames", *sides, "--", "*.py")
        files = [line.split("\t") for line in counts.splitlines()]
        sizes = [int(added) + int(dropped) for added, dropped, path in files if not _TEST_PATH.search(path)]
        tests = [path for _, _, path in files if _TEST_PATH.search(path)]
        if tests and 1 <= len(sizes) <= 5 and sum(sizes) <= 200:
            diff = git(clone, "diff", "-U0", *sides, "--", *tests)
            added, dropped = (re.findall(rf"(?m)^[{sign}]\s*(?:async )?def test", diff) for sign in "+-")
            if len(added) > len(dropped):
                yield commit


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


if __name__ == "__main__":
    main()
