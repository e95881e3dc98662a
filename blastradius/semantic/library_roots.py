"""The read-only trees in which an import is looked up when the project does not answer it."""

from collections.abc import Sequence

from blastradius.storage.snapshot.tree import Snapshot


class LibraryRoots:
    """The trees lie at `../1`, `../2` and so on, so that no path of theirs is one of the project's."""

    def __init__(self, trees: Sequence[Snapshot] = ()) -> None:
        self.by_folder = {
            f"../{number}": tree.mounted(f"../{number}") for number, tree in enumerate(trees, 1)
        }

    def holding(self, path: str) -> Snapshot | None:
        """The tree under which the path lies, whether or not it exists."""
        return self.by_folder.get("/".join(path.split("/")[:2])) if is_library(path) else None

    def __contains__(self, path: str) -> bool:
        tree = self.holding(path)
        return tree is not None and path in tree.files


def is_library(path: str) -> bool:
    """Whether the path is outside the project, in one of its library roots."""
    return path.startswith("../")
