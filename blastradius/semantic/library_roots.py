"""The read-only trees in which an import is looked up when the project does not answer it."""

from collections.abc import Sequence

from blastradius.storage.snapshot.tree import Snapshot


def library_folder(number: int = 0) -> str:
    """Where a tree lies: above the repository, so that no path of it is one of the project's."""
    return f"../site-packages{number or ''}"


class LibraryRoots:
    def __init__(self, trees: Sequence[Snapshot] = ()) -> None:
        self.by_folder = {
            library_folder(number): tree.mounted(library_folder(number)) for number, tree in enumerate(trees)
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
