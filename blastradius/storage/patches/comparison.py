"""Compares a revision with the same revision patched or, if it holds the patch already, unpatched."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Notice
from blastradius.storage.patches.application import Application
from blastradius.storage.patches.parser import parse
from blastradius.storage.patches.paths import readings
from blastradius.storage.patches.records import Garbled, Misfit, Series, reversed_series
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.tree import Comparison, Snapshot
from blastradius.storage.snapshot.wording import some_of


class _Attempt(NamedTuple):
    application: Application
    already_applied: bool


def compare_patch(repository: Repository, patch: bytes, base: str | None) -> Comparison:
    series, without_content = parse(patch)
    given = repository.revision(base or "HEAD")
    application, already_applied = _best_attempt(
        given, readings(series, given.listing, repository.root, repository.prefix)
    )
    notices = []
    if unknown := application.unknown_paths():
        notices.append(Notice("blind-spot", f"the patch does not hold the content of {some_of(unknown)}"))
    if without_content:
        message = f"the patch mentions changes that it does not hold: {some_of(without_content)}"
        notices.append(Notice("blind-spot", message))
    if not already_applied:
        return Comparison(given, application.result(f"{given.label} with the patch"), tuple(notices))
    notices.append(Notice("info", f"{given.label} already holds the patch, so it was read in reverse"))
    return Comparison(application.result(f"{given.label} without the patch"), given, tuple(notices))


def _best_attempt(given: Snapshot, candidates: Iterator[Series]) -> _Attempt:
    attempts: list[_Attempt] = []
    misfits: list[Misfit] = []
    for series, already_applied in _directions(candidates):
        try:
            attempt = _Attempt(Application(given, series), already_applied)
        except Misfit as misfit:
            misfits.append(misfit)
            continue
        fit = attempt.application.fit
        if not attempts and not fit.unconfirmed_files:
            return attempt
        attempts.append(attempt)
    if not attempts:
        if garbled := next((misfit for misfit in misfits if isinstance(misfit, Garbled)), None):
            raise BlastradiusError(
                f"{garbled}. Have git write the patch, with `git diff --output=FILE`, or download it raw. "
                "If it is unaltered, name the commit that it was made from with --base REV."
            )
        raise BlastradiusError(
            f"the patch does not apply to {given.label}, and is not already part of it: {misfits[0]}. "
            "Name the commit that it was made from with --base REV."
        )
    return max(attempts, key=lambda attempt: attempt.application.fit.rank())


def _directions(candidates: Iterator[Series]) -> Iterator[tuple[Series, bool]]:
    for series in candidates:
        # `git log -p` prints the newest commit first.
        for ordered in [series, series[::-1]] if len(series) > 1 else [series]:
            yield ordered, False
            yield reversed_series(ordered), True
