"""How each pattern did on merged history. `python -m benchmarks.findings --publish` writes the figures."""

import json
from functools import cache
from typing import Any

from blastradius.model.grades import Level
from blastradius.model.shipped_data import shipped_folder
from blastradius.model.text import count


def track_record(pattern: str, level: Level) -> str:
    """A sentence on the pattern's errors and warnings; empty for a pattern that gives only notes."""
    if level == "note":
        return ""
    figures = _figures()
    record = figures["patterns"].get(pattern, {})
    history = f"On {figures['commits']:,} merged commits of {figures['projects']} applications"
    if total := record.get("findings"):
        alarms = count(total, "warning" if level == "warning" else "finding")
        useful = f"{record['useful']} useful, {record['useful'] / total:.0%}"
        sentence = f"{history}: {alarms} ({useful})."
    else:
        sentence = f"{history}: no error or warning, so its precision is not known."
    if lowered := record.get("lowered"):
        sentence += f" Lowered to notes as often unwanted: {lowered} ({record['lowered_useful']} useful)."
    return f"{sentence} Model-labelled, and tuned on." if record else sentence


@cache
def _figures() -> Any:
    return json.loads((shipped_folder("catalog") / "track-record.json").read_text(encoding="utf-8"))
