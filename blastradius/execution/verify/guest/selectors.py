"""What a pytest argument names."""


def selects(selector: str, test: str) -> bool:
    """Whether the node id is the selector's, or lies below that folder, file, class or function."""
    return selector in (".", test) or test.startswith((f"{selector}::", f"{selector}[", f"{selector}/"))
