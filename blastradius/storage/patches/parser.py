"""Finds the file patches in a text. Whatever stands between them, such as mail or prose, is passed over."""

from __future__ import annotations

import re
from typing import NamedTuple

from blastradius.model.errors import BlastradiusError
from blastradius.storage.patches.names import git_header_names, name_and_stamp, unquoted
from blastradius.storage.patches.records import Action, BinaryData, FilePatch, Hunk, Series, Side
from blastradius.storage.patches.text import patch_lines
from blastradius.storage.snapshot.listing import path_text
from blastradius.storage.snapshot.tree import blob_id

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_COMMIT = re.compile(rb"From [0-9a-f]{40,64} |commit [0-9a-f]{7,64}\b")
_GIT_FIELD = re.compile(
    rb"((?:old|new|deleted file|new file) mode|(?:rename|copy) (?:from|to)"
    rb"|(?:dis)?similarity index|index) (.*)"
)
_INDEX = re.compile(rb"([0-9a-f]+)\.\.([0-9a-f]+)(?: (\d+))?")
_BINARY_DATA = re.compile(rb"(literal|delta) \d+\s*$")
_WITHOUT_CONTENT = re.compile(rb"Only in .*: |Submodule \S+ (?:[0-9a-f]+\.\.|contains )|\* Unmerged path ")
_ABSENT_STAMP = re.compile(rb"\b19(?:69|70)\b|\(nonexistent\)")
_BULLET = re.compile(rb"[-+] \S")
_NO_FILE = "/dev/null"
_MOST_TRIMMED_LINES = 10
_QUOTED_BYTES = 200
_REMAKE = "Make the patch again with `git diff`, and do not edit or reflow it."


class ParsedPatch(NamedTuple):
    series: Series
    without_content: list[str]  # lines that mention a change but do not hold it


def parse(patch: bytes) -> ParsedPatch:
    lines = patch_lines(patch)
    parsed = _Parser(lines).parse()
    if parsed.series:
        return parsed
    if not any(line.strip() for line in lines):
        raise BlastradiusError("the patch is empty. Check the command that made it.")
    raise BlastradiusError(
        "--diff found no patch in its input. Give it the uncompressed output of `git diff`, "
        "`git format-patch` or `diff -u`, with the --- and +++ lines that name each file."
    )


class _Parser:
    def __init__(self, lines: list[bytes]) -> None:
        self._lines = lines
        self._at = 0
        self._series: Series = [[]]
        self._written: dict[str, Action] = {}  # by new name
        self._edited: set[str] = set()  # by old name

    def parse(self) -> ParsedPatch:
        without_content = []
        while line := self._peek():
            if line.startswith(b"diff --git "):
                self._add(self._git_file())
            elif self._at_labels():
                self._add(self._plain_file())
            elif line.startswith((b"diff --cc ", b"diff --combined ")):
                raise self._damaged(
                    "starts the combined diff of a merge, which has no single base",
                    "Use `git diff REV^ REV`, or `git diff HEAD` while the merge is in progress.",
                )
            elif _HUNK.match(line) and self._series[-1]:
                raise self._damaged("starts a hunk that belongs to no file")
            else:
                if _COMMIT.match(line):
                    self._start_commit()
                elif _WITHOUT_CONTENT.match(line) or _says_binary(line):
                    without_content.append(path_text(line.strip()[:_QUOTED_BYTES]))
                self._at += 1
        return ParsedPatch([commit for commit in self._series if commit], without_content)

    def _start_commit(self) -> None:
        self._series.append([])
        self._written, self._edited = {}, set()

    def _add(self, file: FilePatch) -> None:
        """Joined diffs have no line between them, but one diff touches a file only once."""
        earlier = self._written.get(file.new.name)
        changes_type = (earlier, file.action) == ("delete", "create")
        if (earlier and not changes_type) or (file.action == "rename" and file.old.name in self._edited):
            self._start_commit()
        self._written[file.new.name] = file.action
        if not file.moves:
            self._edited.add(file.old.name)
        self._series[-1].append(file)

    def _peek(self, ahead: int = 0) -> bytes:
        at = self._at + ahead
        return self._lines[at] if at < len(self._lines) else b""

    def _take(self) -> bytes:
        self._at += 1
        return self._peek(-1).rstrip(b"\r\n")

    def _damaged(self, problem: str, fix: str = _REMAKE) -> BlastradiusError:
        return BlastradiusError(f"line {min(self._at + 1, len(self._lines))} of the patch {problem}. {fix}")

    def _at_labels(self) -> bool:
        return (
            self._peek().startswith(b"--- ")
            and self._peek(1).startswith(b"+++ ")
            and self._peek(2).startswith(b"@@")
        )

    def _plain_file(self) -> FilePatch:
        (old, old_stamp), (new, new_stamp) = (name_and_stamp(self._take()[4:]) for _ in range(2))
        hunks = self._hunks()
        # `diff -N` marks an absent file by the date of the epoch.
        action: Action = "edit"
        if old == _NO_FILE or (hunks[0].old_start == 0 and _ABSENT_STAMP.search(old_stamp)):
            action = "create"
        elif new == _NO_FILE or (hunks[0].new_start == 0 and _ABSENT_STAMP.search(new_stamp)):
            action = "delete"
        if old == _NO_FILE:
            old = re.sub("^b/", "a/", new)
        elif new == _NO_FILE:
            new = re.sub("^a/", "b/", old)
        return FilePatch(action, Side(old), Side(new), hunks)

    def _git_file(self) -> FilePatch:
        pair = self._take().removeprefix(b"diff --git ")
        fields: dict[str, bytes] = {}
        while field := _GIT_FIELD.match(self._peek()):
            fields[field[1].decode()] = field[2].rstrip(b"\r")
            self._at += 1
        source = fields.get("rename from") or fields.get("copy from")
        old, new = git_header_names(pair, source)
        action = _git_action(fields)
        hunks: tuple[Hunk, ...] = ()
        binary = _says_binary(self._peek()) or self._peek().startswith(b"GIT binary patch")
        new_data = old_data = None
        if binary:
            self._at += 1
            new_data, old_data = self._binary_data(), self._binary_data()
        elif self._at_labels():
            old_label, new_label = (name_and_stamp(self._take()[4:])[0] for _ in range(2))
            action = "create" if old_label == _NO_FILE else "delete" if new_label == _NO_FILE else action
            old, new = (
                (old if old_label == _NO_FILE else old_label),
                (new if new_label == _NO_FILE else new_label),
            )
            hunks = self._hunks()
        index = _INDEX.match(fields.get("index", b""))
        old_id, new_id, mode = (part.decode() for part in index.groups(b"")) if index else ("", "", "")
        if not hunks and not binary and _promises_content(action, fields, old_id, new_id):
            raise self._damaged(f"should start the changes to {new}, but they are missing")
        target = fields.get("rename to") or fields.get("copy to")
        if source and not (target and old.endswith(unquoted(source)) and new.endswith(unquoted(target))):
            raise self._damaged(
                f"follows a rename or copy whose names disagree with its header, {old} to {new}"
            )
        old_mode = path_text(fields.get("old mode") or fields.get("deleted file mode") or b"").strip()
        new_mode = path_text(fields.get("new mode") or fields.get("new file mode") or b"").strip()
        old_side = Side(old, old_mode or mode or None, old_id, old_data)
        return FilePatch(
            action, old_side, Side(new, new_mode or mode or None, new_id, new_data), hunks, binary
        )

    def _binary_data(self) -> BinaryData | None:
        header = _BINARY_DATA.match(self._peek())
        if header is None:
            return None
        self._at += 1
        lines = []
        while line := self._take().strip():
            lines.append(line)
        return BinaryData(header[1] == b"delta", tuple(lines))

    def _hunks(self) -> tuple[Hunk, ...]:
        hunks = []
        while self._peek().startswith(b"@@"):
            hunks.append(self._hunk())
            self._refuse_surplus()
        return tuple(hunks)

    def _hunk(self) -> Hunk:
        header = _HUNK.match(self._peek())
        if header is None:
            raise self._damaged("is not a hunk header of the form @@ -1,2 +1,3 @@")
        old_start, old_left, new_start, new_left = map(int, header.groups(b"1"))
        self._at += 1
        first_line = self._at
        body: list[bytes] = []
        while old_left or new_left or self._peek().startswith(b"\\ "):
            line = self._peek()
            if line in (b"\n", b"\r\n"):  # editors strip the space from a blank line of context
                line = b" " + line
            sign = line[:1]
            if sign == b"\\" and body:
                body[-1] = body[-1].removesuffix(b"\n")
            elif sign in (b" ", b"-", b"+") and (old_left or sign == b"+") and (new_left or sign == b"-"):
                body.append(line)
                old_left -= sign != b"+"
                new_left -= sign != b"-"
            elif line.startswith("\N{NO-BREAK SPACE}".encode()):
                raise self._damaged(
                    "starts with a no-break space, as text copied from a web page does",
                    "Download the raw patch, or make it again with `git diff`.",
                )
            elif old_left == new_left <= _MOST_TRIMMED_LINES and any(kept[:1] != b" " for kept in body):
                # Trimming a text takes its last blank lines. If they were not blank, the hunk will not fit.
                body += [b" \n"] * old_left
                break
            else:
                raise self._damaged(f"does not fit the line counts of the hunk at line {first_line}")
            self._at += 1
        return Hunk(first_line, old_start, new_start, tuple(body))

    def _refuse_surplus(self) -> None:
        """Changed lines past a hunk's counts would otherwise be taken for prose, and silently lost."""
        after_blank = False
        while (line := self._peek()).startswith(b" ") or line.isspace():
            after_blank = after_blank or line.isspace()
            self._at += 1
        is_prose = line.startswith(b"--") or (after_blank and _BULLET.match(line))
        if line.startswith((b"+", b"-")) and not is_prose:
            raise self._damaged("is a changed line beyond the line counts of its hunk")


def _says_binary(line: bytes) -> bool:
    return line.startswith(b"Binary files ") and line.rstrip().endswith(b" differ")


def _git_action(fields: dict[str, bytes]) -> Action:
    marks: dict[str, Action] = {
        "new file mode": "create",
        "deleted file mode": "delete",
        "rename from": "rename",
        "copy from": "copy",
    }
    return next((action for field, action in marks.items() if field in fields), "edit")


def _promises_content(action: Action, fields: dict[str, bytes], old_id: str, new_id: str) -> bool:
    """Whether a header with no hunk after it was cut off, as opposed to telling the whole change."""
    if action == "create":
        return not any(blob_id(b"", algorithm).startswith(new_id) for algorithm in ("sha1", "sha256"))
    if action == "delete":
        return False
    if old_id != new_id or fields.get("similarity index", b"100%").strip() != b"100%":
        return True
    return action == "edit" and "new mode" not in fields
