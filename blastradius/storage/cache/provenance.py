"""Tells a cache that runs wrote from one that a repository ships, which could hide any finding."""

import os
from pathlib import Path

_REDIRECTS_GIT = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_LITERAL_PATHSPECS")


def may_be_shipped(folder: Path) -> bool:
    """Whether git tracks a file in the folder or a link on the way to it, or will not say."""
    links = [step for step in (folder, *folder.parents) if os.path.islink(step)]
    places = [Path(os.path.realpath(link.parent), link.name) for link in links]
    return any(map(_may_be_tracked, [*places, Path(os.path.realpath(folder))]))


def _may_be_tracked(place: Path) -> bool:
    if not os.path.lexists(place):
        return False
    above = place.parents if os.path.islink(place) else (place, *place.parents)
    root = next((step for step in above if os.path.lexists(step / ".git")), None)
    if root is None:
        return False

    import subprocess

    pathspec = f":(literal,icase){place.relative_to(root).as_posix()}"
    try:
        listed = subprocess.run(
            ["git", "-C", str(root), "-c", "core.fsmonitor=", "ls-files", "--", pathspec],
            env={name: value for name, value in os.environ.items() if name not in _REDIRECTS_GIT},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError:
        return True
    return listed.returncode != 0 or bool(listed.stdout)
