"""Turns the revisions that a user types into ids, and says how to get those that are not there."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.git import Git

_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_ANCESTRY = re.compile(r"(.+?)(?:[~^]\d*)+")
_DEEPEN = "Run `git fetch --unshallow` (in CI: fetch-depth: 0 on GitHub, GIT_DEPTH: 0 on GitLab)."


class Resolved(NamedTuple):
    """A commit or, where `commit` is None, a bare tree such as the empty one."""

    label: str
    id: str
    commit: str | None


class Commit(NamedTuple):
    id: str
    parent: str | None
    subject: str


def split_range(text: str) -> tuple[str, str, str]:
    """`A..B` or `A...B` as (A, dots, B), where an empty side means HEAD. Otherwise (text, "", "")."""
    dots = "..." if "..." in text else ".."
    left, found, right = text.partition(dots)
    if not found or text.startswith(":/"):
        return text, "", ""
    return left or "HEAD", dots, right or "HEAD"


class Revisions:
    def __init__(self, git: Git, empty_tree: str) -> None:
        self._git = git
        self.empty = Resolved("the empty tree", empty_tree, None)

    def resolve(self, rev: str) -> Resolved:
        """On a branch with no commit yet, HEAD is the empty tree."""
        if rev.startswith("-") or "\0" in rev:
            raise BlastradiusError(f"{rev!r} is not a revision. Name a branch, a tag or a commit.")
        # `:/text` would take a suffix for part of its text.
        name = self._verify(rev) if rev.startswith(":") else rev
        if name and (commit := self._verify(f"{name}^{{commit}}")):
            return Resolved(rev, commit, commit)
        if name and (tree := self._verify(f"{name}^{{tree}}")):
            return Resolved(rev, tree, None)
        if rev in ("HEAD", "@") and not self._verify(rev) and self._git.ask("symbolic-ref", "-q", "HEAD"):
            return self.empty
        raise BlastradiusError(f"unknown revision {rev!r}: {self._advice(rev)}")

    def commit(self, rev: str) -> Resolved:
        resolved = self.resolve(rev)
        if resolved is self.empty:
            raise BlastradiusError(
                "this branch has no commit yet. Commit first, or drop the range to read the working tree."
            )
        if resolved.commit is None:
            raise BlastradiusError(f"{rev!r} is a tree, which has no history. Name a commit.")
        return resolved

    def parent(self, child: Resolved, number: int = 1) -> Resolved:
        """The empty tree for a root commit, but never for one whose parent a shallow clone has cut off."""
        parents = self._recorded_parents(child.id)
        if not parents and number == 1:
            return self.empty
        return self.resolve(f"{child.id}^{number}")._replace(
            label=f"{child.label}^{number if number > 1 else ''}"
        )

    def merge_bases(self, left: Resolved, right: Resolved) -> list[Resolved]:
        found = self._git.ask("merge-base", "--all", left.id, right.id)
        pair = f"{left.label} and {right.label}"
        if found:
            return [Resolved(f"merge base of {pair}", commit, commit) for commit in found.split()]
        if self._is_shallow():
            raise BlastradiusError(f"{pair} have no merge base in this shallow clone. {_DEEPEN}")
        raise BlastradiusError(
            f"{pair} share no history, so they have no merge base. "
            f"To compare their files, use {left.label}..{right.label}."
        )

    def leads_to(self, earlier: str, later: str) -> bool:
        """Whether both commits are there, and the first is the second or one of its ancestors."""
        return self._git.ask("merge-base", "--is-ancestor", "--end-of-options", earlier, later) is not None

    def commits(self, revisions: str, limit: int | None) -> list[Commit]:
        left, dots, right = split_range(revisions)
        ends = [self.commit(right).id, f"^{self.commit(left).id}"] if dots else [self.commit(left).id]
        count = [] if limit is None else [f"--max-count={limit}"]
        options = ["--first-parent", "--encoding=UTF-8", "--format=%x00%P%x00%s%x00", *count]
        fields = self._git.run("rev-list", *options, *ends, "--").decode(errors="replace").split("\0")
        commits = []
        for header, parents, subject in zip(fields[:-1:3], fields[1::3], fields[2::3], strict=True):
            commit = header.split()[-1]
            known = parents.split() or self._recorded_parents(commit)
            commits.append(Commit(commit, known[0] if known else None, subject))
        return commits

    def _recorded_parents(self, commit: str) -> list[str]:
        header = self._git.run("cat-file", "commit", commit).partition(b"\n\n")[0]
        return [parent.decode() for parent in re.findall(rb"^parent (\w+)$", header, re.MULTILINE)]

    def _verify(self, name: str) -> str | None:
        answer = self._git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        return answer if answer and _ID.fullmatch(answer) else None

    def _is_shallow(self) -> bool:
        return self._git.ask("rev-parse", "--is-shallow-repository") == "true"

    def _advice(self, rev: str) -> str:
        ancestry = _ANCESTRY.fullmatch(rev)
        name = ancestry[1] if ancestry else rev
        if ancestry and self._verify(f"{name}^{{commit}}"):
            if self._is_shallow():
                return f"this shallow clone does not reach that far back. {_DEEPEN}"
            return f"{name} has no such ancestor. To analyze a first commit, use REV^!."
        usual = "Give a range such as main...HEAD, or nothing for your uncommitted work."
        if os.path.isfile(rev) and rev.endswith((".py", ".pyi", ".ipynb")):
            return f"blastradius analyzes changes, not files. {usual}"
        if os.path.isfile(rev):
            return f"that is a file. To read it as a patch, use --diff {rev}."
        if os.path.isdir(rev):
            return f"blastradius analyzes changes, not folders. {usual} `--repo {rev}` names a repository."
        if not name or re.search(r"[\s:^~?*\[\\]|\.\.|@\{", name):
            return "name a branch, a tag or a commit, or give a range as A..B or A...B."
        return self._fetch_advice(name)

    def _fetch_advice(self, name: str) -> str:
        remotes = (self._git.ask("remote") or "").split()
        for remote in remotes:
            if self._verify(f"refs/remotes/{remote}/{name}"):
                return f"there is no local branch of that name. Use {remote}/{name}."
        if re.fullmatch(r"[0-9a-f]{4,39}", name):
            candidates = (self._git.ask("rev-parse", f"--disambiguate={name}") or "").split()
            if len(candidates) > 1:
                return "several objects start with those digits. Give more of the id."
        if not remotes:
            return "check the spelling; `git branch --all` and `git tag` list the names."
        remote, _, branch = name.partition("/")
        if remote in remotes and branch:
            fetch = f"git fetch {remote} {branch}:refs/remotes/{name}"
        else:
            remote = "origin" if "origin" in remotes else remotes[0]
            fetch = f"git fetch {remote} {name}" + ("" if _ID.fullmatch(name) else f":{name}")
            if re.fullmatch(r"[0-9a-f]{7,39}", name):  # a server does not expand short ids
                fetch = f"git fetch {remote}"
        advice = f"check the spelling, or fetch it with `{fetch}`."
        return f"{advice} This clone is shallow, too. {_DEEPEN}" if self._is_shallow() else advice
