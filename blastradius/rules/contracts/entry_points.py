"""What the project says that it installs."""

import re

from blastradius.frameworks.references.packaging import PACKAGING_FILES
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program


def is_dependency(program: Program, package: str) -> bool:
    """Whether the project now installs a package of this name, as after dropping its own copy."""
    listed = re.compile(
        rf"""(?im)(?:^\s*|["']){re.escape(package).replace("_", "[-_]")}\s*(?:[=<>~\[]=?\s*["^\d]|$|["'],)"""
    )
    return any(map(listed.search, dependency_lists(program)))


def dependency_lists(program: Program) -> list[str]:
    """The texts of the files that say what the project installs."""
    names = {path: path.rpartition("/")[2] for path in program.snapshot.files}
    paths = [it for it, name in names.items() if name in PACKAGING_FILES or name.startswith("requirements")]
    return [file_text(program, path) for path in paths]
