from textwrap import dedent

from tests.execution.synth.support import (
    assert_verdicts_hold,
    pytest_outcomes,
    reason_for,
    synthesize,
    written_for,
)
from tests.execution.verify.support import oldest_python


def commit_edit(repo, files, edits):
    """Commits the files, and then each of them with these replacements made."""
    repo.commit(files)
    edited = {path: dedent(text) for path, text in files.items()}
    for old, new in edits.items():
        assert any(old in text for text in edited.values())
        edited = {path: text.replace(old, new) for path, text in edited.items()}
    repo.commit(edited)


SHOP = {
    "shop/__init__.py": "",
    "shop/rules.py": """
        import os
        from dataclasses import dataclass
        from typing import List

        FREE_FROM = 4711

        def postage(cents):
            return 0 if cents > FREE_FROM else 490

        def label(order):
            return "to " + order["city"].title() + ": " + str(postage(order["cents"]))

        @dataclass
        class Line:
            cents: int

        def mean(lines: List[Line]) -> int:
            return sum(line.cents for line in lines) // len(lines)

        class Basket:
            def __init__(self):
                self.skus = []

            def add(self, sku):
                self.skus.append(sku)

        def pages(count: int):
            yield from range(count % 5)

        async def rate(percent: int):
            return percent // 8

        def host():
            return os.environ["SHOP_HOST"].upper()
    """,
    ".env.example": "# where it runs\nSHOP_HOST='Shop.example'\nUNUSED=1\n",
    "tests/test_basket.py": """
        from shop.rules import Basket

        def test_add():
            basket = Basket()
            basket.add('Tea')
            assert len(basket.skus) == 1
    """,
}
EDITS = {
    "cents > FREE_FROM": "cents >= FREE_FROM",
    "// len(lines)": "// (len(lines) or 1)",
    "append(sku)": "append(sku.lower())",
    "range(count % 5)": "range(1, count % 5 + 1)",
    "percent // 8": "percent / 8",
    ".upper()": ".lower()",
}


def test_inputs_come_from_edges_annotations_usage_and_tests(repo):
    commit_edit(repo, SHOP, EDITS)
    repo.write({"tests/test_rules_change.py": "# mine\n"})
    synthesis = synthesize(repo)
    found = {it["target"].partition("::")[2]: (it["kind"], it["example"]) for it in synthesis["results"]}
    assert found["postage"] == ("value-changed", "postage(4711)")
    assert "'cents': 4711" in found["label"][1]
    assert found["mean"] == ("fix", "mean([])")
    assert found["Basket.add"] == ("value-changed", "basket.add('T')")
    assert found["pages"][1] == "list(pages(1))"
    assert found["rate"][1].startswith("asyncio.run(rate(")
    assert {it["verdict"] for it in synthesis["results"]} == {"proves-change"}

    assert repo.git("status", "--short").split() == [
        "??",
        "tests/test_rules_change.py",
        "??",
        *synthesis["files"],
    ]
    assert (repo.path / "tests/test_rules_change.py").read_text() == "# mine\n"
    text = (repo.path / "tests/test_rules_change_2.py").read_text()
    assert "    assert basket.skus == ['t']\n" in text  # in the project's quotes
    assert "monkeypatch.setenv('SHOP_HOST', 'Shop.example')\n    assert host() == 'shop.example'" in text
    assert text.count("Verdict: proves-change") == len(synthesis["results"])
    assert_verdicts_hold(synthesis, pytest_outcomes(repo.path))


def test_the_oldest_interpreter(repo):
    commit_edit(repo, SHOP, {"append(sku)": "append(sku.lower())", "// len(lines)": "// (len(lines) or 1)"})
    synthesis = synthesize(repo, "--python", oldest_python())
    assert {it["example"] for it in synthesis["results"]} == {"basket.add('T')", "mean([])"}


def test_nothing_unsteady_is_pinned_and_made_up_inputs_do_no_harm(repo, tmp_path):
    victim = tmp_path / "victim"
    victim.write_text("safe")
    source = f"""
        import datetime, os, random

        class Token: ...

        def today():
            return "v1 " + str(datetime.date.today())

        def toss():
            return "v1 " + random.choice("ht")

        def address():
            return "v1 " + repr(Token())

        def order():
            return "v1 " + "".join({{"x", "y"}})

        def members():
            return list({{"v1", "a", "b", "c"}})

        def erase():
            os.remove({str(victim)!r})
            return "v1"
    """
    commit_edit(repo, {"odd.py": source}, {"v1": "v2"})
    synthesis = synthesize(repo)
    assert [it["target"] for it in synthesis["results"]] == ["odd.py::members"]
    assert 'sorted(result) == ["a", "b", "c", "v2"]' in (repo.path / synthesis["files"][0]).read_text()
    for name in ("today", "toss", "order"):
        assert "depends on time, chance" in reason_for(synthesis, name)
    assert "no difference" in reason_for(synthesis, "address")
    assert "writes outside" in reason_for(synthesis, "erase")
    assert victim.read_text() == "safe"


def test_a_contract_test_drives_a_caller_to_its_broken_call_or_import(repo, tmp_path):
    callers = {
        "report.py": """
            import units

            def summary(trip):
                if trip.legs > 40:
                    return units.miles(trip.metres)
                return 0
        """,
        "legacy.py": "from units import feet\n",
    }
    repo.commit(
        {"units.py": "def miles(m):\n    return m // 1609\n\ndef feet(m):\n    return m * 3\n", **callers}
    )
    repo.commit({"units.py": "def miles(m, nautical):\n    return m // (1852 if nautical else 1609)\n"})
    synthesis = synthesize(repo, out=tmp_path / "elsewhere")
    (call,), (load,) = written_for(synthesis, "summary"), written_for(synthesis, "<module>")
    assert "legs=41" in call["example"]
    assert {(it["strategy"], it["verdict"]) for it in (call, load)} == {("contract", "regression")}
    assert repo.git("status", "--short") == ""
    assert_verdicts_hold(synthesis, pytest_outcomes(repo.path, tmp_path / "elsewhere"))


def test_an_object_that_cannot_be_rebuilt_is_made_as_the_test_made_it(repo):
    files = {
        "words.py": """
            class Text:
                def __init__(self, raw):
                    self._parts = raw.split(";")

                def longest(self):
                    return max(self._parts, key=len)
        """,
        "tests/test_words.py": """
            import words

            def test_longest():
                unrelated = 3
                text = words.Text("ab;cd")
                assert len(text.longest()) == 2 < unrelated
        """,
    }
    commit_edit(repo, files, {"max(self._parts,": "max(reversed(self._parts),"})
    synthesis = synthesize(repo)
    assert [it["verdict"] for it in written_for(synthesis, "Text.longest")] == ["proves-change"]
    assert "unrelated" not in (repo.path / synthesis["files"][0]).read_text()


def test_out_must_be_a_folder(repo):
    commit_edit(repo, SHOP, EDITS)
    done = repo.run("synth", "HEAD~1", "--out", "shop/rules.py")
    assert done.returncode == 2
    assert "not a folder" in done.stderr


def test_a_change_that_nothing_calls_is_tried_through_the_patchs_tests(repo):
    repo.commit({"dot.py": "class Dot:\n    x = 0\n"})
    test = "from dot import Dot\n\ndef test_is_slim():\n    assert not hasattr(Dot(), '__dict__')\n"
    repo.commit({"dot.py": "class Dot:\n    __slots__ = ()\n    x = 0\n", "tests/test_dot.py": test})
    assert [it["verdict"] for it in synthesize(repo)["results"]] == ["proves-change"]


def test_an_edited_regular_expression_supplies_the_input(repo):
    code = "import re\n\ndef is_span(text: str):\n    return bool(re.fullmatch(r'{}', text))\n"
    repo.commit({"spans.py": code.format(r"[+|-]\d+days")})
    repo.commit({"spans.py": code.format(r"[+-]\d+days")})
    (result,) = synthesize(repo)["results"]
    assert result["verdict"] == "proves-change" and "|" in result["example"]


def test_namesakes_in_two_modules_each_get_a_test(repo):
    files = {f"{name}.py": f"def title():\n    return '{name} v1'\n" for name in ("shop", "blog")}
    commit_edit(repo, files, {"v1": "v2"})
    assert {it["target"] for it in synthesize(repo)["results"]} == {"shop.py::title", "blog.py::title"}


def test_arguments_whose_usual_spelling_is_no_python(repo):
    files = {
        "post.py": """
            import datetime, enum

            class Zone(datetime.tzinfo):
                pass

            class Marks(enum.Flag):
                URGENT = 1

            class Letter:
                pass

            def stamp(thing):
                return "v1"
        """,
        "tests/test_post.py": """
            from datetime import datetime
            from post import Letter, Marks, Zone, stamp

            def test_stamp():
                letter = Letter()
                setattr(letter, "from", "me")
                assert stamp(Marks(0))
                assert stamp(letter)
                assert stamp(datetime(2020, 1, 1, tzinfo=Zone()))
        """,
    }
    commit_edit(repo, files, {"v1": "v2"})
    assert [it["verdict"] for it in written_for(synthesize(repo), "stamp")] == ["proves-change"]


def test_tests_that_do_not_load_are_said_with_the_remedy(repo):
    files = {
        "tags.py": """
            def make():
                def middle():
                    def tag():
                        return "v1"
                    return tag()
                return middle()
        """,
        "tests/test_tags.py": "import absent_package\nimport tags\n\ndef test_make():\n    tags.make()\n",
    }
    commit_edit(repo, files, {"v1": "v2"})
    synthesis = synthesize(repo)
    (notice,) = synthesis["notices"]
    assert "absent_package" in notice["message"] and "--python" in notice["message"]
    assert "cannot be called from outside" in reason_for(synthesis, "make.middle.tag")
