import asyncio
import os
import re
import sys
import zipfile

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests.frontends.nursery import APP, SITE
from tests.support import PRODUCT, install

TAX = "def rate(kind):\n    return len(kind)\n"
WIDER = TAX.replace("kind)", "kind, region)", 1)
READING = {"analyze_change", "list_callers", "get_targets", "select_tests", "explain_pattern"}


@pytest.fixture
def shop(repo):
    repo.commit(
        {
            "tax.py": TAX,
            "cart.py": 'from tax import rate\n\ndef größe():\n    return "😀", rate("book")  # \x1b[2J\n',
            "test_cart.py": "from cart import größe\n\ndef test_size():\n    assert größe()\n",
        }
    )
    repo.write({"tax.py": WIDER})
    return repo


def converse(folder, conversation, *flags):
    async def run():
        command, *arguments = [*PRODUCT, "mcp", *flags]
        server = StdioServerParameters(command=command, args=arguments, cwd=folder, env=dict(os.environ))
        async with Client(stdio_client(server), read_timeout_seconds=120) as client:

            async def ask(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.content[0].text

            await conversation(ask, {tool.name: tool for tool in (await client.list_tools()).tools})

    asyncio.run(run())


def test_tools_answer_side_by_side_and_follow_the_working_tree(shop):
    async def conversation(ask, tools):
        assert set(tools) == READING and all(it.annotations.read_only_hint for it in tools.values())
        report, callers, targets, tests, pattern, patterns = await asyncio.gather(
            ask("analyze_change"),
            ask("list_callers", symbol="tax.rate", depth=2),
            ask("get_targets"),
            ask("select_tests"),
            ask("explain_pattern", pattern="required-param-added"),
            ask("explain_pattern"),
        )
        assert "- error cart.py:4 [required-param-added]" in report and "cause: tax.py::rate" in report
        assert '"😀", rate("book")' in report and "\x1b" not in report
        assert "cart.py::größe line 4 calls rate (certain)" in callers and "test_size" in callers
        assert "cart.py::größe" in targets and "check: " in targets
        assert "- test_cart.py" in tests
        assert "Remedy: " in pattern and "required-param-added (error)" in patterns and "cut:" not in patterns

        patch = shop.git("diff")
        assert "does not hold" not in report + await ask("analyze_change", diff=patch)
        shop.write({"tax.py": TAX})
        assert (await ask("analyze_change")).startswith("Nothing changed")
        tried = await ask("analyze_change", diff=patch)
        assert "error cart.py:4" in tried and "Before you make one, apply the patch" in tried

        assert "unknown revision 'nope'" in await ask("analyze_change", fails=True, change="nope")
        assert "does not define" in await ask("list_callers", fails=True, symbol="tax.py::rat")
        assert "depth must be" in await ask("list_callers", fails=True, symbol="rate", depth=0)
        assert "no pattern" in await ask("explain_pattern", fails=True, pattern="nope")
        assert "offset 9" in await ask("select_tests", fails=True, offset=9)
        assert "verify_change" in await ask("verify_change", fails=True)
        refused = await ask("analyze_change", fails=True, base="main", fetch=True)
        assert "no argument 'base' and 'fetch'. It takes change, staged, diff and offset." in refused
        assert all(it.input_schema["additionalProperties"] is False for it in tools.values())

    converse(shop.path, conversation)


def test_long_answers_are_bounded_and_their_pages_lose_nothing(repo):
    calls = "".join(f"def caller{n}():\n    return rate('{'x' * 900}')\n" for n in range(60))
    repo.commit({"tax.py": TAX, "many.py": f"from tax import rate\n{calls}"})
    repo.write({"tax.py": WIDER, "broken.py": "def (\n"})

    async def conversation(ask, _):
        lines, offsets = [], ["0"]
        while offsets:
            page = await ask("analyze_change", offset=int(offsets[0]))
            assert len(page) < 10_000 and "skipped: broken.py" in page
            lines += re.findall(r"(?m)^- error many.py:(\d+)", page)
            offsets = re.findall(r"(?m)^cut: \d+ more findings; call again with offset=(\d+)", page)
        assert list(map(int, lines)) == list(range(3, 123, 2))

    converse(repo.path, conversation)


def test_project_code_runs_with_permission(shop):
    async def conversation(ask, tools):
        assert set(tools) == READING | {"verify_change", "synthesize_tests"}
        verified = await ask("verify_change", tests=["test_cart.py::test_size"])
        assert re.search(r"regression +test_cart.py::test_size", verified)
        assert "not among" in await ask("synthesize_tests", fails=True, out="../elsewhere")
        written = await ask("synthesize_tests", out="new", budget=2)
        files = [file.name for file in (shop.path / "new").iterdir()]
        assert files and all(name in written for name in files)

    converse(shop.path, conversation, "--allow-run", "--python", sys.executable)


def test_folder_without_a_repository_is_an_answer(tmp_path):
    async def conversation(ask, _):
        assert "not a git repository" in await ask("analyze_change", fails=True)

    converse(tmp_path, conversation)


def test_options_for_running_need_the_permission(repo):
    done = repo.run("mcp", "--sandbox", "env")
    assert done.returncode == 2 and "--allow-run" in done.stderr


def test_the_environment_is_read_without_the_permission_to_run(shop, tmp_path):
    venv = install(tmp_path / "venv", {"kit.py": "def fetch(url): ...\n"})
    shop.write({"tax.py": f"from kit import fetsh\n{TAX}"})

    async def conversation(ask, tools):
        report = await ask("analyze_change")
        assert set(tools) == READING and "environment: Python 3.12" in report
        assert "- error tax.py:1 [library-api-misuse]" in report and "did you mean 'fetch'?" in report

    converse(shop.path, conversation, "--python", str(venv))


def test_targets_and_users_outside_python_reach_the_agent(repo):
    repo.commit(SITE)
    repo.write(
        {"app.py": APP.replace("return 5", "if self.age > 3:\n            return 0\n        return 5")}
    )

    async def conversation(ask, _):
        targets = await ask("get_targets")
        assert "run: `Plant().price()`" in targets and "when `self.age > 3`: expect the result `0`" in targets
        assert "copy: tests/test_app.py::test_price" in targets and "add to: tests/test_app.py" in targets
        assert "- templates/plant.html::<module> line 1 calls Plant.price" in await ask("analyze_change")
        assert "- static/plants.js::<module> line 1" in await ask("list_callers", symbol="/plants")
        assert "- app.py::show line 22 renders" in await ask("list_callers", symbol="plant.html")
        assert "- Procfile::<module> line 1" in await ask("list_callers", symbol="app.app")

    converse(repo.path, conversation)


def test_a_bump_is_named_and_fetched_only_if_the_user_allows_it(repo, tmp_path, monkeypatch):
    for version, parameters in ("1.0", "url"), ("2.0", "url, timeout"):
        with zipfile.ZipFile(tmp_path / f"kit-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("kit.py", f"def get({parameters}):\n    return url\n")
            about = f"kit-{version}.dist-info"
            wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: kit\nVersion: {version}\n")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    repo.commit({"requirements.txt": "kit==1.0\n", "feed.py": "import kit\n\nkit.get('feed')\n"})
    repo.write({"requirements.txt": "kit==2.0\n"})

    async def without(ask, _):
        report = await ask("analyze_change")
        assert "1 moved pin went unchecked" in report and "the user starts with --fetch" in report

    async def allowed(ask, tools):
        report = await ask("analyze_change")
        assert "- error feed.py:3 [dependency-break]" in report and "(requirements.txt:1): " in report
        assert tools["analyze_change"].annotations.open_world_hint

    converse(repo.path, without)
    converse(repo.path, allowed, "--fetch")
