"""The HTML page and the Mermaid graph in headless Chromium."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from blastradius.frontends.render.formats import render
from blastradius.frontends.render.json_report import from_json, to_json
from blastradius.frontends.render.mermaid import diagram
from blastradius.model.report import Edge
from tests.cases import analyze, analyze_files
from tests.frontends.render import reports
from tests.frontends.render.tools import tool

FOLD, UNFOLD = "[title^=Fold]", "[title^=Unfold]"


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


def box(page, name):
    return page.locator(".box", has=page.locator(f".name:text-is('{name}')"))


def focused(page):
    return page.locator(":focus code, :focus .title").first.text_content()


def heading(page):
    return page.inner_text("#details h2")


def look_up(page, words):
    page.fill("#search", words)
    return page.inner_text("#details")


def is_in_window(locator):
    """Whether it is what one sees at its own top left corner."""
    return locator.evaluate("""(it) => {
      const { x, y } = it.getBoundingClientRect();
      return it.contains(document.elementFromPoint(x + 8, y + 8));
    }""")


LIB = "def net(order):\n    return {}\n\ndef gross(order, {}):\n    return net(order) * {}\n"
SHOP = {
    "shop/cart.py": """
from shop.lib import gross, net

def tax(order):
    plain = net(order)
    return gross(
        order,
        rounded=True,
    ) - plain

def unused(order):
    return net(order)

def handed_on(orders):
    return map(unused_too, orders)

def unused_too(order):
    return net(order)
""",
    "shop/views.py": "from shop.cart import tax\n\ndef basket(request):\n    return tax(request)\n",
    "shop/urls.py": "from django.urls import path\nfrom shop import views\n"
    "urlpatterns = [path('a/long/way/to/the/customers/own/basket/', views.basket, name='basket')]\n",
    "shop/templates/menu.html": "<a href=\"{% url 'basket' %}\">Basket</a>\n",
    "tests/test_lib.py": "from shop.lib import gross\n\ndef test_gross():\n    assert gross(1)\n",
}


@pytest.fixture(scope="module")
def shop():
    """A real report, as it is saved and opened again."""
    sides = LIB.format(1, "rounded=False", 2), LIB.format(3, "exact=False, unit=1", 4)
    return from_json(to_json(analyze_files(*({**SHOP, "shop/lib.py": side} for side in sides))))


def test_the_page_opens_on_the_gravest_finding_with_its_argument_and_its_cause(page, show, shop):
    show(shop)
    assert heading(page).startswith("error")
    assert page.locator("pre.error > div").count() == 4
    assert page.locator("#details mark").all_text_contents() == ["rounded"]
    assert "+def gross(order, exact=False, unit=1):" in page.locator(".diff .added").all_text_contents()
    page.click("#details a:has(:text-is('tax'))")
    assert page.locator("h3:text-is('The way to the change') + p").inner_text() == "gross"
    assert "calls gross shop/cart.py:6" in page.inner_text("#details")
    assert "target 1" in page.inner_text("#details")
    assert "`" not in page.inner_text("body")


def test_without_errors_and_warnings_it_opens_on_the_first_target(page, show):
    namesake = reports.impacted("bank.py::interest", reports.TOTAL, reports.RATE, confidence="possible")
    report = reports.ordinary()
    show(replace(report, findings=report.findings[1:], impacted=(*report.impacted, namesake)))
    assert heading(page) == "Cart.total"
    assert set(names(page)) == {"rate", "Cart.total", "checkout", "POST /orders"}
    box(page, "Cart.total").locator(UNFOLD).click()
    assert "interest" in names(page)
    page.select_option("#links", "likely")
    assert "interest" not in names(page)
    page.click("#list a:has-text('POST /orders')")
    assert (
        page.locator("h3:text-is('The way to the change') + p").inner_text() == "checkout → Cart.total → rate"
    )


def test_the_graph_has_every_edge_and_routes_and_templates_as_nodes(page, show, shop):
    show(shop)
    look_up(page, "tax")
    route = next(entry.label for entry in shop.entry_points)
    assert set(names(page)) == {"net", "gross", "tax", "basket", route, "shop/templates/menu.html"}
    assert "template" in box(page, "shop/templates/menu.html").inner_text()
    # net to gross, both to tax, tax to basket, and basket to its route and its template
    assert page.locator("#graph path").count() == 6
    assert page.evaluate("[...document.querySelectorAll('.node')].every(n => n.scrollWidth <= n.clientWidth)")


def test_a_requirements_file_is_no_template(page, show):
    show(reports.ordinary(findings=(reports.finding(cause="requirements.txt::six"),)))
    assert "template" not in box(page, "six").inner_text()


BUMP = """
-- base: requirements.txt --
stapler==1.0
-- head: requirements.txt --
stapler==2.0
-- wheel: stapler==1.0/stapler.py --
def bind(pages):
    return pages
-- wheel: stapler==2.0/stapler.py --
def bind(pages):
    return sorted(pages)
-- office.py --
import stapler

def booklet(pages):
    return stapler.bind(pages)
"""


def test_a_package_leads_to_its_changed_definitions_or_else_to_its_importers(page, show):
    report = analyze(BUMP)
    show(report)
    assert heading(page).startswith("stapler") and names(page)[1:] == ["bind", "booklet"]
    assert report.dependencies[0].summary in page.inner_text("#details")
    box(page, "bind").click()
    assert "+    return sorted(pages)" in page.locator(".diff .added").all_text_contents()
    show(
        replace(reports.clean(), dependencies=(replace(report.dependencies[0], checked="none", changes=()),))
    )
    assert names(page)[1:] == ["office.py"]


def test_each_symbol_has_its_tests_or_says_that_they_were_not_searched(page, show, shop):
    show(shop)
    assert "Reached by 1" in look_up(page, "gross") and "test_gross" in page.inner_text("#details")
    assert "-    return 1" in look_up(page, "net")
    assert "No test found" in look_up(page, "unused")
    assert "Not searched" in look_up(page, "unused_too")
    look_up(page, "test_gross")
    assert set(page.locator("#list .title code").all_text_contents()) == {"net", "gross"}
    page.fill("#search", "")
    page.select_option("#show", "none")
    listed = page.locator("#list .title code").all_text_contents()
    assert "unused" in listed and "unused_too" not in listed


def test_back_reload_and_a_pasted_link_restore_the_view(page, show):
    def seen():
        return heading(page), names(page), page.input_value("#search"), page.input_value("#show")

    show(reports.with_everything())
    views = [seen()]
    for step in [
        lambda: page.click("#list a:has-text('1. Cart.total')"),
        lambda: box(page, "checkout").locator(FOLD).click(),
        lambda: page.select_option("#show", "error"),
        lambda: page.type("#search", "cart"),
    ]:
        step()
        views.append(seen())
    address = page.url
    page.reload()
    for view in reversed(views[1:]):
        assert seen() == view
        page.go_back()
    assert seen() == views[0]
    for pasted, view in (
        (address, views[-1]),
        (f"{address.split('#')[0]}#about=gone&node=gone&links=x", views[0]),
    ):
        page.goto(pasted)
        assert seen() == view


def test_a_match_is_selected_can_be_unfolded_and_stays_when_the_filter_is_cleared(page, show):
    show(reports.huge(causes=5))
    look_up(page, "method_20")
    assert heading(page) == "Service20.method_20"
    box(page, "changed_0").locator(UNFOLD).click()
    unfolded = names(page)
    page.fill("#search", "")
    assert names(page) == unfolded and "Service20.method_20" in unfolded
    assert is_in_window(page.locator("#list [aria-current=true]"))
    page.click("#reset")
    assert len(names(page)) < len(unfolded) and heading(page) == "Service20.method_20"


def test_the_filter_finds_a_printed_place_and_says_when_nothing_fits(page, show):
    show(reports.with_everything())
    for place, name in (
        ("shop/tax.py:4", "rate"),
        ("shop/cli.py:12", "sync"),
        ("shop/cart.py:30:22", "Cart.total"),
    ):
        assert name in look_up(page, place)
    look_up(page, "no such name")
    assert page.inner_text("#list") == "Nothing fits the filter."


def test_folding_keeps_what_another_way_leads_to(page, show, shop):
    show(shop)
    look_up(page, "tax")
    box(page, "gross").locator(FOLD).click()
    assert "basket" in names(page)
    box(page, "net").locator(FOLD).click()
    assert names(page) == ["net"]


def test_a_link_leads_to_the_top_of_its_details(page, show):
    show(reports.forty_places())
    page.click("#details .more")
    page.locator("#details a:has-text('Cart.total')").last.click()
    assert heading(page) == "Cart.total" and is_in_window(page.locator("#details h2"))


def test_the_keyboard_reaches_everything(page, show):
    show(reports.ordinary())
    page.keyboard.press("/")
    page.keyboard.type("total")
    visited = []
    for key in "Enter", "ArrowDown", "ArrowUp", "Enter", "ArrowRight", "ArrowRight", "ArrowLeft", "-":
        page.keyboard.press(key)
        visited.append(focused(page))
    assert visited[2:] == ["1. Cart.total", "Cart.total", "checkout", "POST /orders", "checkout", "checkout"]
    assert visited[0] == visited[2] != visited[1]
    assert "POST /orders" not in names(page)
    for key in "+", "End":
        page.keyboard.press(key)
    assert focused(page) == heading(page) == "POST /orders"
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert heading(page) == "checkout"
    page.keyboard.press("Escape")
    assert focused(page) == "1. Cart.total"


def test_on_a_phone_a_box_has_its_details_in_the_window(page, show):
    page.set_viewport_size({"width": 390, "height": 800})
    show(reports.huge(causes=5, reached=100))
    assert is_in_window(page.locator("h1"))
    page.click("#list a:has-text('1. changed_0')")
    page.locator(".node").last.click()
    assert heading(page) == names(page)[-1] and is_in_window(page.locator("#details h2"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.click("#back")
    assert page.is_visible("#search")


def test_two_thousand_nodes_cost_few_elements_until_unfolded_and_never_overlap(page, show):
    report = reports.huge(causes=5, reached=2000)
    ids = [one.id for one in report.impacted]
    shortcuts = [
        Edge(user, used, "calls", "certain", 1) for user, used in zip(ids[900::20], ids, strict=False)
    ]
    cycle = Edge(ids[0], ids[20], "calls", "certain", 1)
    show(replace(report, edges=(*shortcuts, cycle)))
    assert page.locator("body *").count() < 1500
    look_up(page, "method")
    assert page.locator("body *").count() < 1500
    page.fill("#search", "")
    page.click("#list a:has-text('The whole change')")
    page.click("#unfold")
    boxes = page.eval_on_selector_all(
        ".box", "all => all.map(n => [n.offsetLeft, n.offsetTop, n.offsetHeight])"
    )
    assert len(boxes) > 2000
    boxes.sort()
    assert all(x != next_x or y + height < next_y for (x, y, height), (next_x, next_y, _) in pairwise(boxes))
    selects_in_place = """() => {
      const first = document.querySelector(".node");
      first.click();
      return first.isConnected && first.ariaCurrent;
    }"""
    assert page.evaluate(selects_in_place) == "true"


def test_a_report_of_the_first_release_opens(page, show):
    show(from_json((Path(__file__).parents[2] / "released/0.1/report.json").read_bytes()))
    assert page.locator("#graph path").count() > 0
    page.eval_on_selector_all(".topic", "all => all.forEach(row => row.click())")


def test_a_viewer_that_runs_no_script_shows_the_text_report(browser):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(render(reports.ordinary(), "html"))
    assert "now requires 'region'" in page.inner_text("body")
    page.close()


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
  const ratios = [...document.querySelectorAll("h1, h3, p, dt, pre div, mark, button, span, code, a")]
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
    for row in page.locator(".topic").all():
        row.dispatch_event("click")
        assert reports.PAYLOADS[0] in page.text_content("#details")
        assert page.locator("img, b, a:not([href^='#about='])").count() == 0
    page.reload()
    assert page.locator(".topic").last.get_attribute("aria-current") == "true"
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
