"""Where the data that ships with the product lies: inside a wheel, or beside the package in a checkout."""

from pathlib import Path


def shipped_folder(name: str) -> Path:
    package = Path(__file__).parents[1]
    in_wheel = package / "shipped" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name
