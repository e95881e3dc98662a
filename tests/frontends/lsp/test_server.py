import asyncio
from functools import wraps

import pytest
from lsprotocol import types

from tests.frontends.lsp.editor import editing
from tests.frontends.nursery import APP, PAGE, SCRIPT, SITE
from tests.support import install

TAX = "def rate(kind):\n    return len(kind)\n"
WIDER = TAX.replace("kind)", "kind, region)", 1)
RENAMED = TAX.replace("kind", "sort")
# A form feed ends a line for `str.splitlines` alone, and the emoji is two UTF-16 units.
CART = 'from tax import rate\n\f\ndef total():\n    return "é😀", rate(kind="book")\n'
CART_PATH = "shop é/cart #1.py"
BILL = 'import tax\r\n\r\ndef bill():\r\n    return tax.rate(kind="pen")\r\n'


def in_a_loop(test):
    @wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


@pytest.fixture
def shop(repo):
    test = "from bill import bill\n\ndef test_bill():\n    assert bill()\n"
    repo.commit(
        {
            "tax.py": TAX,
            CART_PATH: CART.encode(),
            "bill.py": BILL.encode(),
            "tests/test_bill.py": test,
            ".gitignore": "ignored/\n",
        }
    )
    return repo


def applied(text, edits):
    """As an editor that counts UTF-16 units would do it."""
    lines = [line.encode("utf-16-le") for line in text.split("\n")]
    for edit in sorted(edits, key=lambda it: -it.range.start.character):
        start, end, line = edit.range.start, edit.range.end, lines[edit.range.start.line]
        new = edit.new_text.encode("utf-16-le")
        lines[start.line] = line[: 2 * start.character] + new + line[2 * end.character :]
    return "\n".join(line.decode("utf-16-le") for line in lines)


@pytest.mark.parametrize(("encoding", "column"), [(None, 18), ("utf-8", 21)])
@in_a_loop
async def test_unsaved_signature_lights_up_callers_until_they_are_fixed(shop, encoding, column):
    async with editing(shop.path, encoding=encoding) as editor:
        editor.open("tax.py")
        editor.type("tax.py", WIDER)
        await editor.settle()
        (error,) = editor.errors(CART_PATH)
        assert (error.code, error.range.start) == ("required-param-added", types.Position(3, column))
        (cause,) = error.related_information
        assert (cause.location.uri, cause.location.range.start.line) == (editor.uri("tax.py"), 0)
        (summary,) = [it for it in editor.diagnostics("tax.py") if it.code == "breaks-callers"]
        assert summary.message == "The change to rate breaks 2 places in 2 files"
        linked = {it.location.uri for it in summary.related_information}
        assert linked == {editor.uri(CART_PATH), editor.uri("bill.py")}

        editor.open(CART_PATH)
        editor.type(CART_PATH, CART.replace('"book"', '"book", region="de"'))
        await editor.settle()
        assert not editor.errors(CART_PATH) and editor.errors("bill.py")

        editor.close(CART_PATH)
        editor.close("tax.py")
        await editor.settle()
        assert not any(editor.diagnostics(it) for it in ("tax.py", "bill.py", CART_PATH))
    assert not shop.git("status", "--porcelain")


@in_a_loop
async def test_bursts_are_coalesced_and_broken_text_keeps_the_last_good_state(shop):
    async with editing(shop.path) as editor:
        editor.open("tax.py")
        await editor.settle()
        for number in range(40):
            editor.type("tax.py", TAX.replace("kind)", f"kind, p{number})", 1))
        editor.type("tax.py", "def rate(kind, p39, \n")
        await editor.settle()
        assert "'p39'" in editor.errors("bill.py")[0].message
        assert len(editor.published[editor.uri("bill.py")]) < 40
        versions = [it.version for it in editor.published[editor.uri("tax.py")]]
        assert versions == sorted(versions)

        editor.save("tax.py", "def rate(kind, p39, \n")
        await editor.settle()
        assert "'p39'" in editor.errors("bill.py")[0].message

        editor.close("tax.py")
        await editor.settle()
        assert not editor.errors("bill.py")
        assert [it.code for it in editor.diagnostics("tax.py")] == ["syntax-error", "file-skipped"]


@in_a_loop
async def test_commits_checkouts_and_other_writers_are_noticed_unannounced(shop):
    shop.git("branch", "old")
    async with editing(shop.path) as editor:
        editor.open("tax.py")
        editor.type("tax.py", WIDER)
        editor.save("tax.py", WIDER)
        await editor.settle()
        assert editor.errors("bill.py")
        shop.commit()
        await editor.until(lambda: not editor.errors("bill.py"))

        # The editor has not reloaded tax.py, whose saved text must not count as an edit to this branch.
        shop.git("checkout", "-q", "old")
        shop.write({"ignored/user.py": "import tax\ntax.rate()\n"})
        editor.open("ignored/user.py")
        await editor.settle()
        assert not editor.errors("bill.py") and not editor.diagnostics("ignored/user.py")

        shop.write({"tax.py": None})
        await editor.until(lambda: editor.errors("bill.py"))


@in_a_loop
async def test_lenses_count_and_lead_to_callers_and_tests_under_a_symlinked_root(shop, tmp_path):
    (tmp_path / "link").symlink_to(shop.path)
    async with editing(tmp_path / "link") as editor:
        editor.open("tax.py")
        assert not await editor.lenses("tax.py")
        editor.type("tax.py", "\n" + TAX.replace("len(kind)", "len(kind) + 1"))
        lenses = await editor.lenses("tax.py")
        assert [(it.range.start.line, it.command.title) for it in lenses] == [(1, "2 callers"), (1, "1 test")]
        for lens in lenses:
            await editor.workspace_execute_command_async(
                types.ExecuteCommandParams(lens.command.command, lens.command.arguments)
            )
        assert editor.shown[0] in [(editor.uri(CART_PATH), 3), (editor.uri("bill.py"), 3)]
        assert editor.shown[1] == (editor.uri("tests/test_bill.py"), 2)


@in_a_loop
async def test_a_lens_leads_to_a_file_that_is_not_python(repo):
    repo.commit({"tool.py": "def main():\n    return 1\n", "Procfile": "work: sleep\nweb: serve tool:main\n"})
    async with editing(repo.path) as editor:
        editor.open("tool.py")
        editor.type("tool.py", "def main():\n    return 2\n")
        callers = (await editor.lenses("tool.py"))[0].command
        await editor.workspace_execute_command_async(
            types.ExecuteCommandParams(callers.command, callers.arguments)
        )
        assert (callers.title, editor.shown) == ("1 caller", [(editor.uri("Procfile"), 1)])


@in_a_loop
async def test_hints_in_other_files_do_not_flicker_while_typing(shop):
    shop.write({"tests/test_tax.py": "from tax import rate\n\ndef test_rate():\n    assert rate('a') == 2\n"})
    async with editing(shop.path) as editor:
        editor.open("tax.py")
        for result in ("len(kind) + 1", "len(kind) * 2"):
            editor.type("tax.py", TAX.replace("len(kind)", result))
            await editor.settle()
        assert [it.severity for it in editor.diagnostics(CART_PATH)] == [types.DiagnosticSeverity.Hint]
        assert all(it.diagnostics for it in editor.published[editor.uri(CART_PATH)])


@in_a_loop
async def test_actions_repair_the_callers_but_never_a_line_that_moved(shop):
    async with editing(shop.path) as editor:
        editor.open("tax.py")
        editor.open(CART_PATH)
        editor.type("tax.py", RENAMED)
        await editor.settle()
        where = editor.errors(CART_PATH)[0].range
        one, every = await editor.actions(CART_PATH, where)
        assert list(one.edit.changes) == [editor.uri(CART_PATH)]
        assert every.title == "Fix 2 places that use rate"

        editor.type(CART_PATH, "(\n" + CART)
        assert not await editor.actions(CART_PATH, where)

        editor.open("bill.py")
        for path, text in (CART_PATH, CART), ("bill.py", BILL):
            repaired = applied(text, every.edit.changes[editor.uri(path)])
            assert repaired == text.replace("kind=", "sort=")
            editor.type(path, repaired)
        await editor.settle()
        assert not editor.errors(CART_PATH) and not editor.errors("bill.py")


@in_a_loop
async def test_option_names_a_merge_base_and_a_missing_one_is_said_once(shop):
    shop.git("checkout", "-q", "-b", "feature")
    shop.commit({"tax.py": WIDER})
    async with editing(shop.path, "--base", "HEAD", options={"base": "trunk..."}) as editor:
        for _ in range(2):
            editor.open("bill.py")
            await editor.settle()
        (popup,) = editor.popups
        assert "unknown revision 'trunk'" in popup

        # The trunk has made the same change since, so only the merge base still shows it.
        trunk = shop.git("commit-tree", "-p", "main", "-m", "same", "feature^{tree}").strip()
        shop.git("branch", "trunk", trunk)
        await editor.until(lambda: editor.errors("bill.py"))


@in_a_loop
async def test_repository_text_stays_text_and_bad_settings_pass(shop):
    shop.commit({"tax.py": WIDER})
    shop.write({"blastradius.toml": '"[run](command:x)\\u001b[2J" = 1\n'})
    async with editing(shop.path, "--base", "HEAD~") as editor:
        await editor.settle()
        (popup,) = editor.popups
        assert "command:x" in popup and "](" not in popup and popup.isprintable()
        shop.write({"blastradius.toml": None})
        await editor.until(lambda: editor.errors("bill.py"))


@in_a_loop
async def test_folder_without_a_repository_is_said_and_served(tmp_path):
    async with editing(tmp_path) as editor:
        editor.open("new.py", TAX)
        assert not await editor.lenses("new.py")
        assert "not a git repository" in editor.popups[0]


@in_a_loop
async def test_no_action_outlives_its_cause(shop):
    original = (shop.path / "tax.py").read_text()
    shop.write({"tax.py": RENAMED})
    async with editing(shop.path) as editor:
        editor.open(CART_PATH)
        await editor.settle()
        where = editor.errors(CART_PATH)[0].range
        assert await editor.actions(CART_PATH, where)
        shop.write({"tax.py": original})  # as a checkout does, with no word to the server
        assert not await editor.actions(CART_PATH, where)

        editor.open("tax.py")
        editor.type("tax.py", RENAMED)
        assert await editor.actions(CART_PATH, where)
        editor.type("tax.py", original + "(")
        assert not await editor.actions(CART_PATH, where)


@in_a_loop
async def test_an_action_is_checked_again_when_it_is_chosen(shop):
    lazy = types.CodeActionClientCapabilities(resolve_support=types.ClientCodeActionResolveOptions(["edit"]))
    versioned = types.WorkspaceEditClientCapabilities(document_changes=True)
    async with editing(
        shop.path,
        text_document=types.TextDocumentClientCapabilities(code_action=lazy),
        workspace=types.WorkspaceClientCapabilities(workspace_edit=versioned),
    ) as editor:
        assert editor.offered.code_action_provider.resolve_provider  # or no editor would ask for the edit
        editor.open("tax.py")
        editor.open(CART_PATH)
        editor.type("tax.py", RENAMED)
        await editor.settle()
        offered, _ = await editor.actions(CART_PATH, editor.errors(CART_PATH)[0].range)
        assert offered.edit is None
        (change,) = (await editor.code_action_resolve_async(offered)).edit.document_changes
        assert change.text_document.version is not None
        assert applied(CART, change.edits) == CART.replace("kind=", "sort=")

        editor.type("tax.py", (shop.path / "tax.py").read_text())
        assert (await editor.code_action_resolve_async(offered)).edit is None
        assert "nothing was edited" in editor.popups[-1]


@in_a_loop
async def test_unsaved_text_is_held_against_the_environment_after_our_own_errors(shop, tmp_path):
    install(tmp_path / "venv", {"kit.py": "def fetch(url, timeout=None): ...\n"})
    slip = f"import kit\n{WIDER}\ndef load():\n    return kit.fetch('a', timeot=1)\n\nmissing()\n"
    async with editing(shop.path, options={"python": "../venv"}) as editor:
        editor.open("tax.py")
        await editor.settle()
        editor.type("tax.py", slip)
        await editor.settle()
        rounds = [{shown.code for shown in one.diagnostics} for one in editor.published[editor.uri("tax.py")]]
        first = next(codes for codes in rounds if "undefined-name" in codes)
        assert "library-api-misuse" not in first
        (error,) = [shown for shown in editor.errors("tax.py") if shown.code == "library-api-misuse"]
        fix = (await editor.actions("tax.py", error.range))[0]
        assert applied(slip, fix.edit.changes[editor.uri("tax.py")]) == slip.replace("timeot", "timeout")


@in_a_loop
async def test_a_plain_editor_is_promised_one_folder_and_sent_only_what_it_announced(shop):
    shop.write({"tax.py": WIDER})
    async with editing(shop.path, opens_files=False) as editor:
        assert editor.offered.workspace.workspace_folders.supported is False
        tests = (await editor.lenses("tax.py"))[1].command
        await editor.workspace_execute_command_async(
            types.ExecuteCommandParams(tests.command, tests.arguments)
        )
        assert editor.popups == ["blastradius: tests of tax.py::rate: test_bill (tests/test_bill.py:3)"]
        assert not editor.shown and not editor.outlines


@in_a_loop
async def test_unsaved_templates_and_scripts_are_marked_fixed_and_counted(repo):
    repo.commit({**SITE, "templates/old.html": "<p>caf\xe9</p>".encode("latin-1")})
    page, script = "templates/plant.html", "static/plants.js"
    async with editing(repo.path) as editor:
        editor.open("blastradius.toml", "exclude = [")
        editor.open("templates/old.html", "<p>caf\xe9</p>")
        for path in ("app.py", page, script):
            editor.open(path)
        editor.type("app.py", APP.replace("def price", "def cost").replace('"name"', '"title"'))
        for path, text, old, new in (page, PAGE, "price", "cost"), (script, SCRIPT, ".name", ".title"):
            editor.type(path, f"\n{text}")
            await editor.settle()
            (mark,) = editor.diagnostics(path)
            (action,) = await editor.actions(path, mark.range)
            mended = applied(f"\n{text}", action.edit.changes[editor.uri(path)])
            assert mended == f"\n{text}".replace(old, new)
            editor.type(path, mended)
            await editor.settle()
            assert not editor.diagnostics(path)
        assert (await editor.lenses(page))[0].command.title == "1 caller"
        assert not await editor.lenses("templates/old.html") and not editor.popups


@in_a_loop
async def test_an_editor_with_views_gets_the_outline_the_page_and_the_places(shop):
    shop.git("branch", "old")
    async with editing(shop.path, options={"views": True}) as editor:
        assert editor.offered.execute_command_provider is None
        editor.open("tax.py")
        editor.type("tax.py", WIDER)
        await editor.settle()
        verdict, findings, radius, targets = editor.outlines[-1]
        assert verdict.kind == "error" and verdict.label.startswith("2 errors")
        assert [findings.label, radius.label, targets.label] == ["Findings", "Radius", "Tests to write"]
        (change,) = radius.children
        users = {(it.label, it.uri, it.line) for it in change.children}
        assert users == {("bill", editor.uri("bill.py"), 3), ("total", editor.uri(CART_PATH), 3)}

        ask = editor.protocol.send_request_async
        assert "<h1>2 errors" in await ask("blastradius/page", {})
        assert sorted(await ask("blastradius/branches", {})) == ["main", "old"]
        (test,) = await ask("blastradius/places", {"key": "tests of tax.py::rate"})
        assert (test["uri"], test["range"]["start"]["line"]) == (editor.uri("tests/test_bill.py"), 2)

        editor.save("blastradius.toml", "not toml")
        assert await ask("blastradius/page", {}) is None
        (failure,) = editor.outlines[-1]
        assert failure.label == "Nothing is checked" and "blastradius.toml" in failure.detail
