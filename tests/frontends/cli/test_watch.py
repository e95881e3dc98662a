import json
import os
import queue
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

from tests.support import PRODUCT

TAX = "def rate(kind): ...\n"
WIDER = "def rate(kind, region): ...\n"
PATIENCE_SECONDS = 60


@pytest.fixture
def shop(repo):
    repo.commit({"tax.py": TAX, "cart.py": "import tax\ntax.rate('é')\n"})
    return repo


def save(repo, name, text):
    """At once, as editors do, so that the watch cannot see half a file."""
    draft = repo.path.parent / "draft"
    draft.write_text(text)
    draft.replace(repo.path / name)


@contextmanager
def watching(repo, *flags):
    with subprocess.Popen(
        [*PRODUCT, "analyze", "--watch", *flags],
        cwd=repo.path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
        # A shell starts background jobs, and so perhaps this suite, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def lines_of(process):
    lines = queue.Queue()
    threading.Thread(target=lambda: list(map(lines.put, process.stdout)), daemon=True).start()
    return lambda: lines.get(timeout=PATIENCE_SECONDS)


def test_one_line_for_each_result_through_bad_input_until_ctrl_c(shop):
    with watching(shop, "--format", "json") as process:
        line = lines_of(process)
        assert json.loads(line())["findings"] == []
        save(shop, "tax.py", WIDER)
        broken = json.loads(line())
        assert broken == shop.json("analyze") and broken["findings"][0]["path"] == "cart.py"

        save(shop, "tax.py", WIDER + "# other bytes, the same result\n")
        time.sleep(1)
        save(shop, "blastradius.toml", "not toml")
        assert json.loads(line())["notices"][0]["kind"] == "failure"
        shop.write({"blastradius.toml": None})
        assert json.loads(line()) == broken

        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 0
        (complaint,) = process.stderr.read().splitlines()
        assert "blastradius.toml" in complaint


def test_text_is_printed_again_and_a_closed_pipe_ends_the_watch(shop):
    with watching(shop) as process:
        assert process.stdout.readline().startswith("Nothing changed")
        save(shop, "tax.py", WIDER)
        assert any(line.startswith("1 error") for line in process.stdout)
        process.stdout.close()
        save(shop, "tax.py", TAX)
        assert process.wait(PATIENCE_SECONDS) == 0 and not process.stderr.read()


def test_output_file_in_the_tree_is_no_part_of_the_change(shop):
    output = shop.path / "report.json"
    output.write_text("an earlier report")
    shop.write({"tax.py": WIDER})
    with watching(shop, "--format", "json", "--output", output.name) as process:
        while process.poll() is None and not output.read_text().endswith("}\n"):
            time.sleep(0.05)
    assert json.loads(output.read_text())["changed_files"] == ["tax.py"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["nope"], "unknown revision"), (["--diff", "-"], "standard input"), (["--format", "html"], "--output")],
)
def test_bad_input_at_the_start_is_exit_2(shop, flags, cause):
    done = shop.run("analyze", "--watch", *flags)
    assert done.returncode == 2 and cause in done.stderr and not done.stdout
