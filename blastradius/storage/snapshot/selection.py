"""From the CHANGE that a user names to the two snapshots that it compares."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Notice
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.revisions import Resolved, split_range
from blastradius.storage.snapshot.tree import Comparison, differing_paths
from blastradius.storage.snapshot.wording import some_of

_ONE_COMMIT = re.compile(r"(.+)\^(?:!|-([1-9]\d?)?)")


class ChangeSpec(NamedTuple):
    """`revisions` is REV, REV^!, A..B or A...B. `base` is the revision that `patch` applies to.

    With `merge`, A...B compares A with the merge of B into it.
    """

    revisions: str | None = None
    staged: bool = False
    patch: bytes | None = None
    base: str | None = None
    merge: bool = False


def compare(repository: Repository, spec: ChangeSpec) -> Comparison:
    _refuse_conflicts(spec)
    if spec.patch is not None:
        from blastradius.storage.patches.comparison import compare_patch

        return _annotated(compare_patch(repository, spec.patch, spec.base), "the patch changes no file")
    if spec.revisions and _names_two_sides(spec.revisions):
        return _compare_commits(repository, spec.revisions, spec.merge)
    base = repository.revisions.resolve(spec.revisions or "HEAD")
    if spec.staged:
        head = repository.index(near=base)
        nothing = f"the index equals {base.label}" if spec.revisions else "nothing is staged"
    else:
        head = repository.working_tree(near=base)
        nothing = f"the working tree equals {base.label}"
        if not spec.revisions and base.commit:
            nothing += "; for committed work, give a range such as main...HEAD or HEAD^!"
        if head.submodules:
            nothing += "; edits inside submodules are not looked for"
    return _annotated(Comparison(repository.revision(base), head), nothing)


def _names_two_sides(revisions: str) -> bool:
    return bool(split_range(revisions)[1] or _ONE_COMMIT.fullmatch(revisions))


def _refuse_conflicts(spec: ChangeSpec) -> None:
    if spec.revisions == "" or spec.base == "":
        raise BlastradiusError("the revision is empty. If it comes from a variable, check that this is set.")
    if spec.patch is not None and spec.staged:
        raise BlastradiusError("--diff and --staged each name the change. Give only one of them.")
    if spec.patch is not None and spec.revisions:
        raise BlastradiusError(
            f"--diff and {spec.revisions} each name the change. "
            "To say what the patch applies to, use --base REV."
        )
    if spec.base and spec.patch is None:
        raise BlastradiusError(
            f"--base only says what --diff applies to. To compare with {spec.base}, "
            f"give it as the change: {spec.base} or {spec.base}...HEAD."
        )
    if spec.merge and split_range(spec.revisions or "")[1] != "...":
        raise BlastradiusError("--merge needs a target and a branch. Give them as in main...HEAD.")
    if spec.staged and spec.revisions and _names_two_sides(spec.revisions):
        raise BlastradiusError(
            f"--staged compares one revision with the index, but {spec.revisions} names two. Drop either."
        )


def _compare_commits(repository: Repository, text: str, merge: bool) -> Comparison:
    revisions = repository.revisions
    left, dots, right = split_range(text)
    notices: tuple[Notice, ...] = ()
    if dots == "..":
        base, head = revisions.resolve(left), revisions.resolve(right)
    elif dots:
        other, head = revisions.commit(left), revisions.commit(right)
        base, *further = revisions.merge_bases(other, head)
        if further:
            message = (
                f"{left} and {right} have several merge bases; as git diff does, this uses {base.id[:12]}"
            )
            notices = (Notice("info", message),)
        if merge and base.id not in (other.id, head.id):
            from blastradius.storage.snapshot.merge import compare_merge

            merged = compare_merge(repository, base, other, head)
            nothing = f"{other.label} already holds what {head.label} changes"
            return _annotated(replace(merged, notices=(*merged.notices, *notices)), nothing)
    else:
        one_commit = _ONE_COMMIT.fullmatch(text)
        assert one_commit is not None
        head = revisions.commit(one_commit[1])
        base = revisions.parent(head, int(one_commit[2] or 1))
    head_snapshot = repository.revision(head, near=base)
    comparison = Comparison(repository.revision(base), head_snapshot, notices)
    return _annotated(comparison, _why_equal(base, head, left, dots))


def _why_equal(base: Resolved, head: Resolved, left: str, dots: str) -> str:
    if base.id != head.id:
        return f"{base.label} and {head.label} hold the same files"
    if dots == "...":
        return f"{head.label} has no commit that {left} lacks"
    return f"{base.label} and {head.label} are the same commit"


def _annotated(comparison: Comparison, nothing: str) -> Comparison:
    """Adds what the changed files alone do not show, so that an empty report is never read as a safe one."""
    base, head = comparison.base, comparison.head
    unseen = [*comparison.notices, *_beyond_files(comparison)]
    skipped = comparison.skipped + head.skipped
    if base.files == head.files and not skipped and all(notice.kind == "info" for notice in unseen):
        modes = sorted(base.executables ^ head.executables)
        unseen.append(Notice("info", f"only file modes changed: {some_of(modes)}" if modes else nothing))
    return replace(comparison, notices=(*unseen, *head.notices), skipped=skipped)


def _beyond_files(comparison: Comparison) -> Iterator[Notice]:
    base, head = comparison.base, comparison.head
    if submodules := differing_paths(base.submodules, head.submodules):
        yield Notice("blind-spot", f"changed submodules are not analyzed: {some_of(submodules)}")
    if symlinks := differing_paths(base.symlinks, head.symlinks):
        yield Notice("blind-spot", f"changed symlinks are not followed: {some_of(symlinks)}")
    if aliases := [link for link in sorted(head.symlinks) if _is_alias_of_changed_code(comparison, link)]:
        message = f"imports through symlinks to the changed code are not followed: {some_of(aliases)}"
        yield Notice("blind-spot", message)


def _is_alias_of_changed_code(comparison: Comparison, link: str) -> bool:
    folder, name = posixpath.split(link)
    changed = [f"{path}/" for path in comparison.changed_paths() if path.endswith(".py")]
    if not changed or not name.removesuffix(".py").isidentifier():
        return False
    target = posixpath.normpath(posixpath.join(folder, comparison.head.read_link(link)))
    return any(path.startswith(f"{target}/") for path in changed)
