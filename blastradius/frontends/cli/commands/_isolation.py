"""The options of the commands that run project code."""

from typing import Annotated

import typer

Python = Annotated[
    str | None,
    typer.Option(
        "--python",
        metavar="PATH",
        help="The project's interpreter (default: $VIRTUAL_ENV, .venv, or our own).",
    ),
]
Env = Annotated[
    list[str] | None,
    typer.Option(
        "--env", metavar="NAME", help="Pass this variable on, or set it with NAME=VALUE. Repeatable."
    ),
]
Copy = Annotated[
    list[str] | None,
    typer.Option("--copy", metavar="PATH", help="Bring an ignored file or folder to both sides. Repeatable."),
]
Sandbox = Annotated[
    str | None,
    typer.Option("--sandbox", metavar="CMD", help="Wrap each run in CMD; {scratch} is the folder to mount."),
]
Timeout = Annotated[
    float, typer.Option("--timeout", metavar="SECONDS", min=0.1, help="The time that one test may take.")
]
Memory = Annotated[int, typer.Option("--memory", metavar="MIB", min=64, help="The memory for one process.")]
Repeat = Annotated[
    int, typer.Option("--repeat", metavar="N", min=0, help="How often to repeat a test whose sides differ.")
]
