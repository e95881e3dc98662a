"""What a user who mistyped a name probably meant."""

from collections.abc import Collection


def did_you_mean(written: str, known: Collection[str]) -> str:
    """A sentence with a leading space, or nothing if no name is close."""
    from difflib import get_close_matches

    word = written.lower().replace("_", "-")
    close = get_close_matches(word, known, n=1, cutoff=0.85) or [
        *(name for name in known if len(word) > 2 and word in name),
        *get_close_matches(word, known),
    ]
    return f" Did you mean {' or '.join(map(repr, list(dict.fromkeys(close))[:3]))}?" if close else ""
