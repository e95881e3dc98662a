"""The manual's links lead somewhere, and its command lines use options that exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.is_file(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_command_lines_use_real_commands_and_options():
    public = set((ROOT / "tests/released/names.txt").read_text(encoding="utf-8").splitlines())
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    shown = re.findall(r"(?m)(?:^|`|\$ |\| )(blastradius (?:cache |catalog )?[a-z]+)([^`#&\n]*)", manual)
    used = {
        f"command {command} {flag}"
        for command, rest in shown
        for flag in re.findall(r"(?<= )--?[a-z][\w-]*", rest)
    }
    assert used and sorted(used - public) == []
