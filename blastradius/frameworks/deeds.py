"""What a call leaves behind for a test to see: rows, files, mails, requests and tasks."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, NamedTuple

from blastradius.frameworks.web.routes import has_routes
from blastradius.semantic.call_tree import Frame, calls_in, run_by
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.qualified import key_of, real_name

if TYPE_CHECKING:
    from blastradius.frameworks.orm.writes import Write

_DEPTH = 3
_MOST_FUNCTIONS = 8
# What the manager of a relation does, which leaves the rows at both ends as they are.
_LINKED = {"add": "added", "set": "replaced", "remove": "removed", "clear": "removed"}
_WRITTEN = {"create": "created", "update": "updated", "delete": "deleted", "upsert": "created or updated"}
# The thing, what is done to it, and the position of the argument that names it; -1 is the receiver.
_DEEDS: dict[str, tuple[str, str, int | None]] = {
    key: deed
    for keys, deed in {
        "os.remove os.unlink django.default_storage.delete": ("file", "deleted", 0),
        ".unlink": ("file", "deleted", -1),
        "shutil.rmtree os.rmdir os.removedirs": ("folder", "deleted", 0),
        "shutil.move os.rename os.replace": ("file", "moved", 0),
        "shutil.copy shutil.copy2 shutil.copyfile": ("file", "copied", 0),
        ".write_text .write_bytes": ("file", "written", -1),
        "django.send_mail django.mail_admins django.EmailMessage django.EmailMultiAlternatives .sendmail": (
            "mail",
            "sent",
            None,
        ),
        "requests.post requests.put httpx.post httpx.put": ("request", "sent", None),
        ".delay .apply_async .delay_on_commit": ("task", "queued", -1),
    }.items()
    for key in keys.split()
}


class Deed(NamedTuple):
    thing: str
    done: str
    # The expression that names the thing.
    subject: ast.expr | None = None
    # Whether it stands in a branch of a function below that call.
    is_conditional: bool = False


def deed_of_write(write: Write | None) -> Deed | None:
    """None unless the write stores a row of a known model."""
    if write and write.model and write.kind in _WRITTEN:
        if write.style == "direct" and (links := _LINKED.get(real_name(write.call))):
            return Deed("link between rows", links)
        return Deed(f"`{write.model.name}` row", _WRITTEN[write.kind])
    return None


def own_deed(program: Program, call: ast.Call) -> Deed | None:
    """What this very call of a library does."""
    if key := key_of(call, _DEEDS):
        thing, done, position = _DEEDS[key]
        given = dict(enumerate([getattr(call.func, "value", None), *call.args], -1))
        return Deed(thing, done, None if position is None else given.get(position))
    if not has_routes(program):
        return None
    from blastradius.frameworks.orm.writes import write_of

    return deed_of_write(write_of(program, call))


@memoized
def deeds_below(program: Program, call: ast.Call) -> list[Deed]:
    """What the nearest of the project's functions that the call runs do, the surest first."""
    frames, found = _frames_of(program, call, None), list[Deed]()
    for frame in frames:
        if found and frame.depth:
            break
        for inner in calls_in(program, frame.function):
            if deed := own_deed(program, inner):
                way = [inner, *(outer.call for outer in frame.upward() if outer.caller and outer.call)]
                subject = (
                    deed.subject if deed.thing == "task" else None
                )  # the others are named by its variables
                found.append(deed._replace(subject=subject, is_conditional=any(map(_is_in_branch, way))))
            elif frame.depth < _DEPTH - 1 and len(frames) < _MOST_FUNCTIONS:
                frames += _frames_of(program, inner, frame)
    return sorted(found, key=lambda deed: deed.is_conditional)


def frame_of(program: Program, call: ast.Call) -> Frame | None:
    """The one function of the project that the call runs."""
    return next(iter(_frames_of(program, call, None)), None)


def _frames_of(program: Program, call: ast.Call, caller: Frame | None) -> list[Frame]:
    if not program.files.containing(real_name(call), WordContext.DEFINED):
        return []
    with program.cuts.withheld():  # nothing is called absent for want of a deed
        run = run_by(program, call)
    return [Frame(callee, caller, call, arguments) for callee, arguments in run] if len(run) == 1 else []


def _is_in_branch(node: ast.AST) -> bool:
    return any(isinstance(above, ast.If | ast.ExceptHandler) for _, above in ancestors(node))
