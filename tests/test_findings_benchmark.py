import json
import subprocess
import sys
from pathlib import Path


def test_the_benchmark_asks_for_a_missing_label_and_counts_a_stored_one(repo, tmp_path_factory):
    repo.commit({"tax.py": "def rate():\n    return 1\n", "cart.py": "import tax\n\ntax.rate()\n"})
    tip = repo.commit({"tax.py": "def rate(region):\n    return 1\n"})
    folder = tmp_path_factory.mktemp("lists")
    listing, labels = folder / "histories.jsonl", folder / "labels.jsonl"
    listing.write_text(json.dumps({"repository": f"someone/{repo.path.name}", "tip": tip, "commits": 5}))
    command = [sys.executable, "-m", "benchmarks.findings", repo.path, "--old", "."]
    command += ["--histories", listing, "--labels", labels]

    def printed(label):
        labels.write_text(json.dumps(label))
        return subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)

    place = {
        "project": repo.path.name,
        "commit": tip[:10],
        "pattern": "required-param-added",
        "path": "cart.py",
    }
    assert "[unlabelled] required-param-added" in printed({**place, "line": 1, "label": "useful"})
    labelled = printed({**place, "line": 3, "label": "useful"})
    assert "required-param-added: 1 of 1 useful" in labelled
    assert "new: 1 of 1 commits (100.0%) draw an error or a warning: 1 error useful" in labelled
