"""The entries that come with the product, one TOML file each."""

import os
from functools import cache
from typing import Any

from blastradius.model.shipped_data import shipped_folder


@cache
def shipped_ids() -> tuple[str, ...]:
    names = os.listdir(shipped_folder("catalog"))
    return tuple(sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml")))


def shipped_table(pattern: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads((shipped_folder("catalog") / f"{pattern}.toml").read_text(encoding="utf-8"))
