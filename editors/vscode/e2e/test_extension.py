import json
import shlex

from playwright.sync_api import expect

from tests.frontends.nursery import APP, SITE
from tests.support import PRODUCT, Repo, install

TAX = 'RATES = {"book": 7, "pen": 19}\n\n\ndef rate(kind):\n    return RATES.get(kind, 0)\n'
SHOP = {
    ".gitignore": ".venv/\n",
    "shop/__init__.py": "",
    "shop/tax.py": TAX,
    "shop/cart.py": """
        from shop.tax import rate


        def total(cents):
            return cents * (100 + rate(kind="book")) // 100
    """,
    "shop/views.py": """
        from flask import Flask

        from shop.cart import total

        app = Flask(__name__)


        @app.post("/checkout")
        def checkout():
            return {"due": total(1200)}
    """,
    "tests/test_cart.py": "from shop.cart import total\n\ndef test_total():\n    assert total(100) == 107\n",
}


def environment_with_the_command(folder):
    """Returns a file that exists once the command has been started."""
    command, started = install(folder, {"kit.py": ""}) / "bin/blastradius", folder / "started"
    command.parent.mkdir()
    command.write_text(f'#!/bin/sh\ntouch {shlex.quote(str(started))}\nexec {shlex.join(PRODUCT)} "$@"\n')
    command.chmod(0o755)
    return started


def test_an_edit_marks_an_unopened_caller_and_the_views_follow(tmp_path, open_editor, pytestconfig):
    shop = Repo.create(tmp_path / "shop")
    shop.commit(SHOP)
    shop.git("switch", "-qc", "task")
    started = environment_with_the_command(shop.path / ".venv")

    with open_editor(shop.path) as code:
        expect(code.status).to_contain_text("Restricted Mode")
        code.open("tax.py")
        expect(code.status).to_contain_text("Python")
        code.page.wait_for_timeout(3000)
        assert not started.exists()
        code.trust()
        expect(code.status).to_contain_text("Base: HEAD")
        code.show_tree()
        expect(code.row("Nothing changed")).to_be_visible()
        assert started.exists()

        code.command("View: Toggle Problems")
        code.open("tax.py")
        code.retype(4, 10, "category")
        code.retype(5, 22, "category")
        expect(code.problem("breaks 1 place in 1 file")).to_be_visible()
        expect(code.problems).to_contain_text("cart.py")
        expect(code.page.locator(".tab", has_text="cart.py")).to_have_count(0)
        lens = code.editor.get_by_text("1 caller")
        expect(lens).to_be_visible()

        expect(code.row("1 error")).to_be_visible()
        expect(code.row("Tests to write")).to_be_visible()
        code.row("total shop/cart.py").locator(".monaco-tl-twistie").click()
        code.row("checkout shop/views.py").locator(".monaco-tl-twistie").click()
        expect(code.row("POST /checkout")).to_be_visible()
        if picture := pytestconfig.getoption("picture"):
            code.page.mouse.move(900, 400)
            code.page.screenshot(path=picture)

        lens.click()
        expect(code.page.locator(".peekview-widget")).to_contain_text("cart.py")
        code.page.keyboard.press("Escape")
        code.row("POST /checkout").click()
        code.expect_active("views.py")

        code.fix("uses the old name", "with 'category")
        expect(code.text).to_contain_text('rate(category="book")')
        expect(code.row("1 error")).to_have_count(0)
        assert not shop.git("status", "--porcelain")

        code.command("File: Save All Files")
        expect(code.page.locator(".tab.dirty")).to_have_count(0)
        shop.git("commit", "-qm", "Rename the parameter", "shop/tax.py")
        shop.git("restore", ".")
        expect(code.row("Nothing changed")).to_be_visible()
        code.status.get_by_text("Base: HEAD").click()
        code.pick("main...")
        expect(code.status).to_contain_text("Base: main...")
        expect(code.row("1 error")).to_be_visible()
        assert not shop.git("status", "--porcelain")

        code.command("View: Toggle Panel Visibility")
        code.command("blastradius: Open the Report")
        expect(code.report.locator("h1")).to_contain_text("1 error")
        code.report.locator("#graph").get_by_text("checkout", exact=True).click()
        expect(code.report.locator("#details h2", has_text="checkout")).to_be_visible()
        code.report.locator("#search").fill("rate")
        shop.write({"shop/refund.py": "from shop.tax import rate\n\nrate(kind='pen')\n"})
        expect(code.report.locator("h1")).to_contain_text("2 errors")
        expect(code.report.locator("#search")).to_have_value("rate")
        code.report.locator("#list a").first.click()
        expect(code.report.locator("#details")).to_contain_text("refund.py")


def test_each_repository_of_a_workspace_is_served_once(tmp_path, open_editor, extensions):
    shop, site, bare = (Repo.create(tmp_path / name) for name in ("shop", "site", "bare"))
    shop.commit(SHOP)
    shop.write({"shop/tax.py": TAX.replace("kind", "category")})
    site.commit(SITE)
    site.write({"app.py": APP.replace("def price", "def cost").replace('"name"', '"title"')})
    bare.commit({".vscode/settings.json": '{"blastradius.path": "missing"}'})
    (tmp_path / "notes").mkdir()
    folders = [{"path": name} for name in ("shop", "shop/tests", "site", "bare", "notes")]
    (tmp_path / "all.code-workspace").write_text(json.dumps({"folders": folders}))

    # The site's command is in the environment that the Python extension has selected; the shop's on the PATH.
    started = environment_with_the_command(tmp_path / "selected")
    extensions.write(python_extension({"site": str(tmp_path / "selected/bin/python")}))

    with open_editor(tmp_path / "all.code-workspace") as code:
        code.trust()
        advice = code.page.locator(".notification-toast", has_text="The command was not found")
        expect(advice).to_contain_text("by path or git URL")
        code.command("Notifications: Clear All Notifications")
        code.command("View: Toggle Problems")
        code.command("View: Toggle Maximized Panel")
        expect(code.problem("breaks 1 place in 1 file")).to_be_visible()
        expect(code.problem("no longer sends 'name'")).to_be_visible()
        expect(code.problems.locator(".monaco-list-row", has_text="The change to rate")).to_have_count(1)
        assert started.exists()
        code.show_tree()
        expect(code.row("1 error")).to_be_visible()
        code.row("shop").click()
        expect(code.row("2 errors")).to_be_visible()
        code.row("site").click()
        expect(code.row("The command was not found")).to_be_visible()
        expect(code.tree.locator("[aria-level='1']")).to_have_text(["shop", "site", "bare"])

        code.command("View: Toggle Maximized Panel")
        code.fix("no longer sends 'name'", "with 'title'")
        expect(code.text).to_contain_text("plant.title")
        code.fix("has no attribute 'price'", "with 'cost'")
        expect(code.text).to_contain_text("plant.cost()")
        expect(code.editor.get_by_text("1 caller")).to_be_visible()

        code.status.get_by_text("Base: HEAD").click()
        code.pick("Another revision…")
        code.page.get_by_text("for its merge base").wait_for()
        code.page.locator(".quick-input-box input").fill("nowhere")
        code.page.keyboard.press("Enter")
        expect(code.page.locator(".notification-toast", has_text="'nowhere'")).to_be_visible()
        code.open("cart.py")
        expect(code.status).to_contain_text("Base: HEAD")


def python_extension(interpreters):
    """A stand-in with the two members that we use. `interpreters` are by the folder's name."""
    manifest = {
        "publisher": "ms-python",
        "name": "python",
        "version": "0.0.0",
        "engines": {"vscode": "^1.91.0"},
        "main": "main.js",
        "activationEvents": [],
    }
    source = f"""
        const selected = {json.dumps(interpreters)};
        exports.activate = () => ({{
          environments: {{
            getActiveEnvironmentPath: (folder) => ({{ path: selected[folder.name] ?? "python" }}),
            onDidChangeActiveEnvironmentPath: () => undefined,
          }},
        }});
    """
    return {"python/package.json": json.dumps(manifest), "python/main.js": source}
