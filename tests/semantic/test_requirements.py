"""What a project says that it installs."""

import pytest

from blastradius.semantic.packages.requirements import is_held_below, requirements
from tests.cases import programs, snapshot


def project(path, text):
    return programs(snapshot({path: text}))[0]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "-r base.txt\n# six\nPydantic[email]==1.10.2 \\\n  --hash=sha256:00\n"),
        ("requirements/base.in", "pydantic >=1.8, <2.0 ; python_version > '3'  # for now\n"),
        ("pyproject.toml", '[project]\nname = "six"\nkeywords = ["six"]\ndependencies = ["pydantic~=1.9"]'),
        ("pyproject.toml", '[dependency-groups]\ndev = ["pydantic<2", {include-group = "six"}]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\npydantic = {version = "^1.10", extras = ["six"]}'),
        ("setup.cfg", "[options]\npackages =\n  six\ninstall_requires =\n  pydantic==1.*\n"),
        ("setup.py", 'WEB = ["pydantic<2"]\nsetup(packages=["six"], extras_require={"web": WEB})\n'),
    ],
)
def test_each_kind_of_file_gives_its_requirements_and_nothing_else(path, text):
    program = project(path, text)
    assert [pin.package for pin in requirements(program)] == ["pydantic"]
    assert is_held_below(program, "pydantic", 2)


@pytest.mark.parametrize("line", ["pydantic", "pydantic>=1.8", "pydantic<2.1", "pydantic-core==1.0"])
def test_a_requirement_that_admits_the_next_version_does_not_hold_it_back(line):
    assert not is_held_below(project("requirements.txt", line), "pydantic", 2)


@pytest.mark.parametrize("path", ["pyproject.toml", "setup.cfg"])
def test_a_file_that_does_not_parse_is_noted(path):
    program = project(path, "= [")
    assert (requirements(program), program.unparsed) == ([], {path})
