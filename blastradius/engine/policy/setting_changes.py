"""States how a patch changes the settings. A removal counts too: it can undo a stricter level."""

import json
import re
from collections.abc import Iterator
from typing import Any

from blastradius.engine.policy.files import Trust, content_in
from blastradius.engine.policy.loading import SettingsFile, settings_file
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Silencer
from blastradius.storage.snapshot.tree import Comparison


def changed_settings(comparison: Comparison, path: str, trust: Trust) -> Iterator[Silencer]:
    try:
        new = settings_file(path, content_in(comparison.head, path))
    except BlastradiusError as error:
        yield Silencer("setting", path, 1, str(error), obeyed=False)
        return
    try:
        old = settings_file(path, content_in(comparison.base, path))
    except BlastradiusError:
        old = None
    differences = list(
        _differences(_flattened(old.table if old else {}), _flattened(new.table if new else {}))
    )
    if not differences and (old is None) != (new is None):
        differences = [("", f"{'adds' if new else 'removes'} empty settings, which hide any others")]
    for key, detail in differences:
        yield Silencer("setting", path, _line_of(key, new) if new else 1, detail, obeyed=trust == "head")
    if new is not None and differences:
        try:
            new.settings()
        except BlastradiusError as error:  # said now, or it would stop every run after the merge
            yield Silencer("setting", path, 1, str(error), obeyed=False)


def _flattened(table: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for key, value in table.items():
        inner = (
            {f"{key}.{name}": item for name, item in value.items()}
            if isinstance(value, dict)
            else {key: value}
        )
        flat.update({name.replace("_", "-"): item for name, item in inner.items()})
    return flat


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key in new | old:
        before, after = old.get(key), new.get(key)
        if before == after:
            continue
        if after is None:
            yield key, f"removes {key} = {_shown(before)}"
        elif isinstance(before, list) and isinstance(after, list):
            gained = [item for item in after if item not in before]
            lost = [item for item in before if item not in after]
            parts = [
                f"{verb} {_shown(items)}" for verb, items in (("gains", gained), ("loses", lost)) if items
            ]
            yield key, f"{key} {' and '.join(parts) or 'is reordered'}"
        else:
            yield key, f"sets {key} = {_shown(after)}" + ("" if before is None else f", was {_shown(before)}")


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _line_of(key: str, file: SettingsFile) -> int:
    """tomllib keeps no positions, so the key's parts are searched for in turn."""
    position = max(file.text.find("tool.blastradius"), 0)
    for part in filter(None, key.split(".")):
        spelled = "[-_]".join(map(re.escape, part.split("-")))
        if found := re.compile(rf"""(?m)^[^#\n]*?(?<![\w-]){spelled}["']?\s*[=.\]]""").search(
            file.text, file.text.rfind("\n", 0, position) + 1
        ):
            position = found.start()
    return file.text.count("\n", 0, position) + 1
