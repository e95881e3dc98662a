"""The way in for everything else. Most patches touch no pin, and so never load the parsers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from blastradius.diff.patch import Patch
from blastradius.semantic.packages.listings import listings, may_list_packages

if TYPE_CHECKING:
    from blastradius.diff.dependencies.bumps import Bump


def bumps_in(patch: Patch) -> list[Bump]:
    if not patch.walks and not patch.fetcher:  # an editor's first answer cannot wait for a lock file
        return []
    paths = [path for path in patch.changed_paths if may_list_packages(path)]
    if not any(path in listings(side) for side in (patch.base, patch.head) for path in paths):
        return []
    from blastradius.diff.dependencies.bumps import bumps_of

    with patch.cuts.asked_by("the moved pins"):  # and not each of the many that ask
        return bumps_of(patch)
