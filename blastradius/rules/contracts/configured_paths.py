"""A packaging, deployment or configuration file names code that is not there."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from blastradius.diff.patch import Patch
from blastradius.frameworks.references.packaging import (
    CONFIGURATION_FILES,
    WrittenPath,
    importer_of,
    paths_in,
    paths_with,
)
from blastradius.frameworks.tasks import registry
from blastradius.model.grades import Level
from blastradius.model.report import Edit
from blastradius.rules.contracts.lost_names import Lost, lost_names, was_there
from blastradius.rules.contracts.missing_names import Missing, holder_name, missing_in_path
from blastradius.rules.shared.evidence import Evidence, detector, edit
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.plain_files import file_text


def stale_paths(patch: Patch) -> Iterator[Evidence]:
    """The written paths that name what the patch removed."""
    from blastradius.rules.contracts.relocations import whereabouts

    lost = [name for name in lost_names(patch) if not patch.base.is_test(name.symbol)]
    for written in dict.fromkeys(path for name in lost for path in paths_with(patch.head, name.name)):
        importer = importer_of(patch.head, written)
        missing = missing_in_path(patch.head, written.text, importer)
        if not missing or not was_there(patch, missing, importer) or _is_task_name(patch, written):
            continue
        holder = holder_name(patch.head, missing.holder) if missing.holder else ""
        namesakes = [name for name in lost if name.name == missing.name]
        if not namesakes:
            continue
        own = max(
            namesakes, key=lambda name: patch.base.dotted_name(name.symbol).endswith(f"{holder}.{name.name}")
        )
        noun = "entry point" if written.is_packaging or ":" in written.text else "path"
        message = f"'{own.name}' is gone{whereabouts(patch, own)}; the {noun} {written.text} still names it"
        level: Level = "error" if written.is_packaging or _is_logging_class(written) else "warning"
        yield Evidence(
            written.span,
            message,
            own.cause,
            missing.confidence,
            level,
            edits=_redirected(patch, written, own),
        )


@detector("unresolved-name")
def unresolved_path(patch: Patch) -> Iterator[Evidence]:
    paths = [
        path for path in patch.changed_paths if re.fullmatch(CONFIGURATION_FILES, path.rpartition("/")[2])
    ]
    earlier = {written.text for path in paths for written in paths_in(patch.base, path)}
    for written in (written for path in paths for written in paths_in(patch.head, path)):
        missing = (
            None
            if written.text in earlier
            else missing_in_path(patch.head, written.text, importer_of(patch.head, written))
        )
        if not missing or not missing.holder or missing.confidence != "certain":
            continue
        names = _names_in(patch, missing)
        close = get_close_matches(missing.name, names, 1, 0.8)
        # A build or a deployment may add a module to a package.
        is_open = isinstance(missing.holder, ModuleValue) and missing.holder.is_package
        if (
            not names
            or not (written.is_loaded or (close and ":" not in written.text))
            or _is_task_name(patch, written)
        ):
            continue
        if is_open and (
            missing.name in file_text(patch.head, ".gitignore") or not (close or ":" in written.text)
        ):
            continue
        holder = holder_name(patch.head, missing.holder)
        message = f"{holder} has no '{missing.name}', which {written.text} names"
        message += f"; did you mean '{close[0]}'?" if close else ""
        is_sure = written.is_loaded and not is_open and (written.is_packaging or _is_logging_class(written))
        yield Evidence(
            written.span, message, holder, at_most="error" if is_sure else "warning", gives_way=True
        )


def _is_logging_class(written: WrittenPath) -> bool:
    return written.key in ("()", "class")


def _names_in(patch: Patch, missing: Missing) -> list[str]:
    holder = missing.holder
    if not isinstance(holder, ModuleValue):
        return [member.name for member in holder.symbol.members] if holder else []
    module = patch.head.module(holder.path)
    inside = [
        path.removeprefix(f"{holder.stem}/")
        for path in patch.head.files.blobs
        if path.startswith(f"{holder.stem}/")
    ]
    members = [member.name for member in module.scope.members] if module else []
    return sorted({*members, *(path.partition("/")[0].removesuffix(".py") for path in inside if module)})


def _is_task_name(patch: Patch, written: WrittenPath) -> bool:
    """As with `@task(name="old.path")`."""
    return (
        not written.is_loaded
        and bool(patch.head.files.containing("celery"))
        and written.text in registry(patch.head)
    )


def _redirected(patch: Patch, written: WrittenPath, lost: Lost) -> tuple[Edit, ...]:
    from blastradius.rules.contracts.relocations import successor

    new, span = successor(patch, lost), written.span
    parts = re.split(rf"(?<!\w){re.escape(lost.name)}(?!\w)", written.text)
    if not new or len(parts) != 2 or span.end_column - span.column != len(written.text):
        return ()
    importer = importer_of(patch.head, written)
    before, after = parts
    home = patch.head.layout.module_name(new.path)
    elsewhere = home + (f"{':' if ':' in before else '.'}{new.qualname}" if new.main else "") + after
    for mended in (before + new.name + after, elsewhere):
        if (
            patch.head.names.dotted_path(mended, importer)[0]
            and not missing_in_path(patch.head, mended, importer)
            and "<" not in mended
        ):
            return (edit(span, written.text, mended),)
    return ()
