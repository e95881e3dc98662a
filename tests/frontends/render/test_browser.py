"""The HTML page and the Mermaid graph in headless Chromium."""

from dataclasses import replace
from itertools import pairwise

import pytest
from playwright.sync_api import sync_playwright

from blastradius.frontends.render.formats import render
from blastradius.frontends.render.mermaid import diagram
from tests.frontends.render import reports
from tests.frontends.render.tools import tool


@pytest.fixture(scope="module")
def browser():
    chromium = tool("CHROMIUM", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Offline. The test fails if the page logs anything, opens a dialog or asks for another file."""
    page = browser.new_page(viewport={"width": 1360, "height": 900}, offline=True)
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.endswith("/report.html") or trouble.append(request.url))
    yield page
    page.close()
    assert trouble == []


@pytest.fixture
def show(page, tmp_path):
    def show(report):
        file = tmp_path / "report.html"
        file.write_text(render(report, "html"), encoding="utf-8")
        page.goto(file.as_uri())

    return show


def names(page):
    return page.locator(".node .name").all_text_contents()


def focused(page):
    return page.locator(".node:focus .name").text_content()


def test_clicking_from_the_change_out_to_a_route_and_its_test(page, show):
    show(reports.with_everything())
    assert names(page) == ["rate", "Cart.total", "checkout", "sync"]
    assert 'tax.rate("book")' in page.inner_text("#details")
    page.click(".node:has-text('checkout')")
    assert "POST /orders" in page.inner_text("#details")
    assert "tests/test_views.py::test_checkout" in page.inner_text("#details")
    page.click("#details button:text-is('rate')")
    assert "+ def rate(kind, region)" in page.inner_text("#details")
    page.click(".node:has-text('Cart.total') .toggle")
    assert "checkout" not in names(page)
    page.click("#collapse")
    assert names(page) == ["rate"]
    page.locator("#findings button:text-is('Cart.total')").first.click()
    assert focused(page) == "Cart.total"
    assert page.locator("#findings mark").first.inner_text() == 'tax.rate("book")'


def test_filters_keep_the_way_to_what_fits(page, show):
    show(reports.with_everything())
    page.select_option("#confidence", "certain")
    assert "sync" not in names(page)
    page.select_option("#confidence", "possible")
    page.select_option("#only", "unreached")
    assert names(page) == ["rate", "sync"]
    page.select_option("#only", "findings")
    page.select_option("#level", "error")
    assert names(page) == ["rate", "Cart.total"]
    assert page.locator("#findings details:visible").count() == 1
    page.fill("#search", "no such name")
    assert "No symbol fits" in page.inner_text("#details")


def test_the_keyboard_reaches_everything(page, show):
    show(reports.ordinary())
    page.keyboard.press("/")
    for _ in range(6):
        page.keyboard.press("Tab")
    visited = [focused(page)]
    for key in "ArrowRight", "ArrowDown", "ArrowLeft", "ArrowDown", "Enter", "ArrowDown", "Home":
        page.keyboard.press(key)
        visited.append(focused(page))
    assert visited == ["Cart.total", "checkout", "sync", "rate", "Cart.total", "Cart.total", "sync", "rate"]


def test_five_hundred_symbols_start_folded_and_never_overlap(page, show):
    show(reports.huge(causes=5))
    assert 10 < len(names(page)) < 40
    before = len(names(page))
    page.locator(".node.more").first.click()
    assert len(names(page)) > before
    page.click("#expand")
    boxes = page.eval_on_selector_all(
        ".node", "all => all.map(n => [n.offsetLeft, n.offsetTop, n.offsetHeight])"
    )
    assert len(boxes) > 500
    boxes.sort()
    assert all(x != next_x or y + height < next_y for (x, y, height), (next_x, next_y, _) in pairwise(boxes))
    page.fill("#search", "method_499")
    assert names(page)[0] == "changed_0"
    assert names(page)[-1] == "Service499.method_499"


CONTRASTS = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => {
    const [r, g, b] = channels(colour).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll("h1, p, dt, pre, mark, button, span, .node div")]
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)));
  return [light(behind(document.body)), Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(page, show, scheme):
    page.emulate_media(color_scheme=scheme)
    show(reports.with_everything())
    background, least_contrast = page.evaluate(CONTRASTS)
    assert (background > 0.5) == (scheme == "light")
    assert least_contrast >= 4.5


def test_a_clean_report_opens(page, show):
    show(reports.clean())
    assert page.inner_text("h1") == "No findings."


def test_hostile_text_stays_text_on_the_page(page, show):
    show(reports.hostile(" ".join(reports.PAYLOADS)))
    for node in page.locator(".node").all():
        node.click()
        assert reports.PAYLOADS[0] in page.text_content("#details")
    assert reports.PAYLOADS[0] in page.text_content("#findings")
    assert page.locator("img, a, b").count() == 0
    assert page.locator("script").count() == 2


def test_mermaid_draws_every_name_as_it_is_written(page):
    page.set_content("<div id='graph'></div>")
    page.add_script_tag(path=tool("MERMAID_JS"))
    # The loosest setting, so that it is our escaping that is tested and not Mermaid's.
    page.evaluate("mermaid.initialize({startOnLoad: false, securityLevel: 'loose'})")
    odd = ["A.__init__", "end", "<img src=x onerror=alert(1)>", '"] --> x; click n1 "u"', "%%{init: {}}%%"]
    odd += ["`**b**`", "www.evil.example", "1. a", "$$x$$ fa:fa-car", "#quot; &lt;", "税率", "style a:#1;"]
    ways = tuple(reports.impacted(f"a.py::{name}", reports.RATE) for name in odd)
    for report, labels in [
        (reports.ordinary(), ["rate", "Cart.total", "sync", "sync", "checkout", "POST /orders"]),
        (replace(reports.ordinary(), impacted=ways), ["rate", *odd]),
    ]:
        draw = "async (text) => { graph.innerHTML = (await mermaid.render('svg', text)).svg }"
        page.evaluate(draw, diagram(report))
        assert page.locator(".node").all_text_contents() == labels
        assert page.locator("img, a, strong, em, li, i, .katex").count() == 0
        page.locator(".node").last.click()
