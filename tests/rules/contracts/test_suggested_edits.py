"""`blastradius fix` mends the callers, and Python then runs them."""

import subprocess
import sys

BASE = {
    "lib/__init__.py": "",
    "lib/core.py": """
        def scale(size, exact=False):
            return size * 2 if exact else size

        def tag(text):
            return f"<{text}>"

        def slug(text):
            return text.lower()

        def shout(text):
            return text.upper() + "!"

        def load():
            return {"a": 1}

        class Box:
            def area(self):
                return 6
    """,
    "lib/old.py": "def first(items):\n    return items[0]\n",
    "main.py": """
        import asyncio
        from lib import core
        from lib.core import Box, load, scale, slug, tag
        from lib.old import first

        async def main():
            print(scale(2, True), tag(text="b"), slug("C"), core.shout("d"))
            print(load()["a"], Box().area(), first("x"))

        asyncio.run(main())
    """,
}
HEAD = {
    "lib/core.py": """
        def scale(size, *, exact=False):
            return size * 2 if exact else size

        def tag(name):
            return f"<{name}>"

        def yell(text):
            return text.upper() + "!"

        async def load():
            return {"a": 1}

        class Box:
            @property
            def area(self):
                return 6
    """,
    "lib/text.py": "def slug(text):\n    return text.lower()\n",
    "lib/old.py": None,
    "lib/lists.py": BASE["lib/old.py"],
}


def output_of(repo):
    return subprocess.run(
        [sys.executable, "-B", "main.py"], cwd=repo.path, capture_output=True, text=True
    ).stdout


def test_the_mended_program_does_what_it_did_before(repo):
    repo.commit(BASE)
    before = output_of(repo)
    repo.write(HEAD)
    assert before and not output_of(repo)
    done = repo.run("fix")
    assert done.returncode == 0, done.stdout + done.stderr
    assert output_of(repo) == before
    assert not [it for it in repo.json("analyze")["findings"] if it["level"] != "note"]


def test_no_edit_is_offered_where_it_could_be_wrong(repo):
    caller = "from lib import load, wait\n\ndef f():\n    wait(seconds=1)\n    return load()[0]\n"
    repo.commit({"lib.py": "def wait(seconds=1): ...\ndef load(): ...\n", "main.py": caller})
    repo.write({"lib.py": "def wait(milli_seconds=1000): ...\nasync def load(): ...\n"})
    errors = [it for it in repo.json("analyze")["findings"] if it["level"] == "error"]
    assert [(it["pattern"], it["edits"]) for it in errors] == [
        ("params-renamed", []),
        ("call-style-changed", []),
    ]
