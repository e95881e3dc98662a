"""Applies a project's levels, ignore comments and baseline to the findings of a patch."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from blastradius.engine.policy.baseline import added_entries, baseline_for
from blastradius.engine.policy.checker_comments import CheckerComments
from blastradius.engine.policy.files import Trust, WorkingTree
from blastradius.engine.policy.loading import SETTINGS_FILES, settings_in
from blastradius.engine.policy.setting_changes import changed_settings
from blastradius.engine.policy.suppressions import Suppressions
from blastradius.model.errors import BlastradiusError
from blastradius.model.globs import path_matches
from blastradius.model.grades import LEVELS, mildest
from blastradius.model.report import Finding, Silencer, Suppressed
from blastradius.model.settings import Settings
from blastradius.storage.snapshot.tree import Comparison


class Review(NamedTuple):
    findings: tuple[Finding, ...]
    suppressed: tuple[Suppressed, ...]
    silencers: tuple[Silencer, ...]


def review(
    findings: Sequence[Finding],
    comparison: Comparison,
    settings: Settings,
    trust: Trust,
    repository: WorkingTree | None = None,
) -> Review:
    """Findings keep their order within a level. Without `repository`, no baseline is read from the disk."""
    baselines = {settings.baseline: baseline_for(repository, comparison, settings, trust)}

    def accepted(finding: Finding) -> str | None:
        for holder in settings.above(finding.path):
            if holder.baseline not in baselines:
                baselines[holder.baseline] = baseline_for(repository, comparison, holder, trust)
            if finding.fingerprint in baselines[holder.baseline]:
                return baselines[holder.baseline][finding.fingerprint]
        return None

    levelled = [
        found for finding in findings if (found := _at_its_set_level(finding, settings.at(finding.path)))
    ]
    levelled.sort(key=lambda finding: LEVELS.index(finding.level))
    changed = comparison.changed_paths()
    suppressions = Suppressions(comparison, changed, levelled, trust)
    overruled = CheckerComments(comparison, levelled, trust)
    standing, suppressed = [], []
    for finding in levelled:
        if ignore := suppressions.covering(finding) or overruled.covering(finding):
            suppressed.append(Suppressed(finding, "comment", ignore.reason))
        elif (reason := accepted(finding)) is not None:
            suppressed.append(Suppressed(finding, "baseline", reason))
        else:
            standing.append(finding)
    silencers = [*suppressions.silencers(), *_file_silencers(comparison, changed, settings, trust)]
    silencers += overruled.silencers()
    silencers.sort(key=lambda silencer: (silencer.path, silencer.line))
    return Review(tuple(standing), tuple(suppressed), tuple(silencers))


def _at_its_set_level(finding: Finding, settings: Settings) -> Finding | None:
    level = settings.levels.get(finding.pattern)
    for rule in settings.per_path:
        if finding.pattern in rule.levels and path_matches(finding.path, rule.paths):
            level = rule.levels[finding.pattern]
    if level is None:
        return finding
    if level == "off":
        return None

    from blastradius.rules.catalog.entries import entry

    if finding.lowered_from:
        finding = replace(finding, level=finding.lowered_from, lowered_from=None)
    # A finding below its pattern's level is there for weak evidence, which no setting can strengthen.
    is_full_strength = finding.level == entry(finding.pattern).level
    return replace(finding, level=level if is_full_strength else mildest(level, finding.level))


def _file_silencers(
    comparison: Comparison, changed: Sequence[str], settings: Settings, trust: Trust
) -> Iterator[Silencer]:
    baselines = {holder.baseline for holder in settings.everywhere()}
    for path in changed:
        if posixpath.basename(path) in SETTINGS_FILES and (
            found := list(changed_settings(comparison, path, trust))
        ):
            yield from found
            with suppress(BlastradiusError):  # the patch may name another baseline
                baselines.add(settings_in(comparison.head, posixpath.dirname(path)).baseline)
    for path in sorted(baselines):
        yield from added_entries(comparison, path, trust)
