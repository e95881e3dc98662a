import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "patterns.md"


def test_page_is_what_the_entries_say():
    command = [sys.executable, "-m", "blastradius.rules.catalog.reference"]
    generated = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert PAGE.read_text(encoding="utf-8") == generated, f"run: {' '.join(command)} > docs/patterns.md"
