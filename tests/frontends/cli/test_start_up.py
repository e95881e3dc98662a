import subprocess
import sys
from pathlib import Path

import blastradius


def test_version_imports_nothing_slow():
    script = (
        f"import sys; sys.path.insert(0, {str(Path(blastradius.__file__).parents[1])!r}); "
        "from blastradius.frontends.cli.main import main; main(); "
        "print(*sorted({'typing', 're', 'typer'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-S", "-c", script, "--version"], capture_output=True, text=True)
    assert done.stdout.split()[:1] == ["blastradius"]
    assert done.stdout.splitlines()[1:] == [""]
