"""Whatever the repository says stays text. test_browser.py checks the same of HTML and Mermaid."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from blastradius.frontends.render import markdown_report
from blastradius.frontends.render.formats import FORMATS, render
from blastradius.frontends.render.safe_text import plain
from tests.frontends.render import reports

FILES = "https://forge.example/o/r/blob"
OUR_HTML = re.compile(r"<details><summary>[\w ,:.]+</summary>|</details>")
# What forges turn into a mention, a reference, a link, an emoji or a formula outside code.
LIVE_TEXT = re.compile(r"[@#$<>~|&\\]|!\d|GH-\d|://|www\.\w|:\w+:")
CHUNKS = [*"`*_[]()<>!#@$\\|~&:/.-+= \n", "a", "1", "```", "www.", "http://", "##[", "::", "]:", "1."]


def assert_inert_markdown(report):
    markdown = markdown_report.body(report, FILES, None)
    assert not re.search(r"^/", markdown, re.MULTILINE)
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    harmless = MarkdownIt("commonmark").parse(markdown_report.body(reports.hostile("x"), FILES, None))
    assert [block.type for block in blocks] == [block.type for block in harmless]
    for block in blocks:
        assert block.type != "html_block" or OUR_HTML.fullmatch(block.content.strip())
        for token in block.children or ():
            assert token.type not in ("html_inline", "image", "em_open", "s_open")
            assert token.type != "link_open" or token.attrs["href"].startswith(f"{FILES}/")
            assert token.type != "text" or not LIVE_TEXT.search(token.content)


@pytest.mark.parametrize("payload", reports.PAYLOADS, ids=range(len(reports.PAYLOADS)))
def test_markdown_stays_text(payload):
    assert_inert_markdown(reports.hostile(payload))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(CHUNKS), max_size=8).map("".join))
def test_markdown_stays_text_for_any_punctuation(payload):
    assert_inert_markdown(reports.hostile(payload))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("full", [False, True])
def test_no_format_steers_a_terminal_or_a_runner(format, full):
    for payload in reports.PAYLOADS:
        shown = render(reports.hostile(payload), format, full=full)
        assert shown.replace("\n", "").isprintable()
        assert not re.search(r"##\w*\[", shown)
        commands = re.findall(r"^\s*::(.*?)::", shown, re.MULTILINE)
        assert len(commands) == (5 if format == "github" else 0)
        assert all(re.fullmatch(r"(error|warning|notice) file=[^,]*(,\w+=[^,]*)+", one) for one in commands)


def test_plain_keeps_ordinary_text_and_spells_out_the_rest():
    assert plain("shop/税.py::Cart.total [1]") == "shop/税.py::Cart.total [1]"
    assert plain(" ::error::\x1b[2J\n##[x]\u202e") == r" : :error::\x1b[2J\n## [x]\u202e"
