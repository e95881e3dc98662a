"""A git repository, only ever read: its commits, its index and its working tree as snapshots."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Skipped
from blastradius.storage.snapshot.blobs import BlobReader
from blastradius.storage.snapshot.disk import Disk
from blastradius.storage.snapshot.git import Git
from blastradius.storage.snapshot.listing import RAW_DIFF, Listing, parse_differences, parse_tree, path_text
from blastradius.storage.snapshot.location import Location, locate
from blastradius.storage.snapshot.revisions import Commit, Resolved, Revisions
from blastradius.storage.snapshot.tree import CUT_BYTES, MISSING, Snapshot

_REMEMBERED_LISTINGS = 3


class Repository:
    """`root` is the top of the work tree, and `prefix` the opened folder below it: "" or "sub/dir/".

    Where a method takes `near`, that names a revision which is needed anyway, so that one listing
    serves both.
    """

    def __init__(self, location: Location) -> None:
        self.root = location.root
        self.prefix = location.prefix
        self.has_work_tree = location.has_work_tree
        self._location = location
        self._git = Git(location.root, location.variables)
        self._blobs = BlobReader(self._git)
        self._listings: dict[str, Listing] = {}
        self._listings_lock = threading.Lock()
        self.revisions = Revisions(self._git, hashlib.new(location.algorithm, b"tree 0\0").hexdigest())

    @classmethod
    def open(cls, folder: Path) -> Repository:
        return cls(locate(Path(folder)))

    def close(self) -> None:
        self._blobs.close()

    def __enter__(self) -> Repository:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def git(self, *arguments: str) -> bytes:
        """The output of a plumbing command, run at `root`. Pass ids, never text that a user typed."""
        return self._git.run(*arguments)

    def commits(self, revisions: str, limit: int | None = None) -> list[Commit]:
        """The first-parent commits of `A..B`, or all that lead to `REV`, newest first."""
        return self.revisions.commits(revisions, limit)

    def revision(self, rev: str | Resolved, near: Resolved | None = None) -> Snapshot:
        resolved = self.revisions.resolve(rev) if isinstance(rev, str) else rev
        return self.stored(resolved.label, self._listing(resolved.id, near and near.id), resolved.commit)

    def index(self, near: Resolved | None = None) -> Snapshot:
        """What a commit would hold now. A file with unresolved conflicts is skipped, and stays unchanged."""
        tree = self._anchor("index", near)
        options = ("--cached", "--ita-invisible-in-index", "--ignore-submodules=dirty", *RAW_DIFF)
        with self._git.start("diff-index", *options, tree, "--") as call:
            anchor = self._listing(tree)
            differences = list(parse_differences(call.output()))
        staged = {path_text(name): entry for name, status, entry in differences if status != "U"}
        conflicts = tuple(
            Skipped(path_text(name), "unresolved merge conflict; resolve it and run `git add`")
            for name, status, _ in differences
            if status == "U"
        )
        return self.stored("index", anchor.updated(staged), skipped=conflicts)

    def working_tree(self, near: Resolved | None = None) -> Snapshot:
        """The files as they are now, with the untracked ones that git does not ignore."""
        from blastradius.storage.snapshot.worktree import scan

        tree = self._anchor("working tree", near)
        return scan(self._git, self._blobs, self._location, tree, partial(self._listing, tree))

    def stored(
        self, label: str, listing: Listing, commit: str | None = None, skipped: tuple[Skipped, ...] = ()
    ) -> Snapshot:
        """A snapshot of blobs that git holds."""
        reader = partial(self._blobs.read, limit=CUT_BYTES)
        return Snapshot(label, listing, reader, commit, whole_reader=self._blobs.read, skipped=skipped)

    def holds(self, ids: Sequence[str]) -> set[str]:
        """Those of the objects that are in the repository."""
        held: set[str] = set()
        for name in filter(None, ids):
            with suppress(BlastradiusError):  # a partial clone refuses what it lacks
                held.update(name for content in self._blobs.read([("", name)], 0) if content is not MISSING)
        return held

    def read_blob(self, path: str, blob: str) -> bytes:
        return next(self._blobs.read([(path, blob)], CUT_BYTES))

    def read_working_file(self, path: str, limit: int | None = None) -> bytes | None:
        """The bytes on disk. None for anything but a regular file that is reached without a symlink."""
        try:
            return Disk(self.root).read(path, limit) if self.has_work_tree else None
        except OSError as error:
            raise BlastradiusError(f"cannot read {path}: {error.strerror}. Check its permissions.") from error

    def _anchor(self, wanted: str, near: Resolved | None) -> str:
        if not self.has_work_tree:
            raise BlastradiusError(
                f"{self.root} is a bare repository or a .git folder, so there is no {wanted} to read. "
                "Name commits, as in main...feature, or run blastradius in a checkout."
            )
        return (near or self.revisions.resolve("HEAD")).id

    def _listing(self, tree: str, near: str | None = None) -> Listing:
        """Derived from another tree's where possible, since a diff skips the folders that are equal."""
        with self._listings_lock:
            listing = self._listings.get(tree)
            near = near or next(reversed(self._listings), None)
        if listing is None and near is not None and near != tree:
            with self._git.start(
                "diff-tree", *RAW_DIFF, "--ignore-submodules=none", near, tree, "--"
            ) as call:
                anchor = self._listing(near)
                differences = parse_differences(call.output())
            listing = anchor.updated({path_text(name): entry for name, _, entry in differences})
        elif listing is None:
            with self._git.start("ls-tree", "-r", "-z", "--full-tree", tree) as call:
                self._blobs.prepare()
                listing = parse_tree(call.output())
        with self._listings_lock:
            self._listings.pop(tree, None)
            self._listings[tree] = listing
            if len(self._listings) > _REMEMBERED_LISTINGS:
                del self._listings[next(iter(self._listings))]
        return listing
