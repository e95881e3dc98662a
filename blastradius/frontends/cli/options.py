"""The arguments and options that several commands share."""

from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from blastradius.model.errors import BlastradiusError

if TYPE_CHECKING:
    from blastradius.storage.snapshot.selection import ChangeSpec


class Threshold(StrEnum):
    error = "error"
    warning = "warning"
    note = "note"
    never = "never"


class Trusted(StrEnum):
    head = "head"
    base = "base"


class TextOrJson(StrEnum):
    text = "text"
    json = "json"


Change = Annotated[
    str | None,
    typer.Argument(
        metavar="[CHANGE]",
        help="As for git diff: main...HEAD for a branch, HEAD^! for one commit, A..B, or REV against the "
        "working tree. Without it, your uncommitted work.",
        show_default=False,
    ),
]
Staged = Annotated[bool, typer.Option("--staged", help="Compare HEAD with the index.")]
Diff = Annotated[
    str | None,
    typer.Option("--diff", metavar="FILE", help="Read a patch from FILE, or - for standard input."),
]
Base = Annotated[
    str | None, typer.Option("--base", metavar="REV", help="What --diff applies to (default: HEAD).")
]
Merge = Annotated[
    bool, typer.Option("--merge", help="For TARGET...BRANCH: compare the target with the merge of the two.")
]
Repo = Annotated[Path, typer.Option("--repo", metavar="DIR", help="The repository, or a folder in it.")]
Rev = Annotated[
    str | None, typer.Option("--rev", metavar="REV", help="Read this revision, not the working tree.")
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the result to FILE.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
FailOn = Annotated[Threshold, typer.Option("--fail-on", help="Exit 1 on a finding of this level or above.")]
Trust = Annotated[
    Trusted, typer.Option("--trust", help="Whose settings, baseline and suppressions count. Use base in CI.")
]
Deep = Annotated[bool, typer.Option("--deep", help="Ask jedi about calls that match by name alone. Slower.")]
Python = Annotated[
    str | None,
    typer.Option(
        "--python",
        metavar="PATH",
        help="Read this environment's or interpreter's packages, as files (default: the activated one).",
    ),
]
Recording = Annotated[
    Path | None,
    typer.Option("--recording", metavar="FILE", help="Use what `record` wrote: which test runs which code."),
]
Fetch = Annotated[
    bool, typer.Option("--fetch", help="Download and read the wheels of packages whose pins the patch moves.")
]
Downstream = Annotated[
    list[Path] | None,
    typer.Option("--downstream", metavar="DIR", help="Check this checkout's uses too. Repeatable."),
]
PlainFormat = Annotated[TextOrJson, typer.Option("--format", help="The form of the result.")]


def change_spec(
    change: str | None, staged: bool, diff: str | None, base: str | None, merge: bool = False
) -> ChangeSpec:
    from blastradius.storage.snapshot.selection import ChangeSpec

    return ChangeSpec(change, staged, None if diff is None else _read_patch(diff), base, merge)


def _read_patch(name: str) -> bytes:
    from blastradius.model.limits import MAX_PATCH_BYTES

    # One byte past the limit is enough for the patch reader to refuse it.
    if name == "-":
        return sys.stdin.buffer.read(MAX_PATCH_BYTES + 1)
    try:
        with open(name, "rb") as file:
            return file.read(MAX_PATCH_BYTES + 1)
    except OSError as error:
        raise BlastradiusError(
            f"cannot read the patch {name}: {error.strerror}. Give --diff a file, or - for standard input."
        ) from error
