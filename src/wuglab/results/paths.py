"""Records that get passed on show only the end of a local path."""

import re
from pathlib import PurePath
from typing import Any

# Not the end of a tag, a fraction, or a part of an address or of base64.
ABSOLUTE = re.compile(r"(?<![\w<:/.+~-])(?:~|[A-Z]:)?(?:[/\\][\w.~@=,+-]+){2,}|(?<=\w:)(?:/[\w.~@=,+-]+){2,}")


def end_of(path: str) -> str:
    """A sweep's runs are told apart by their last two parts."""
    parts = PurePath(path).parts
    return "/".join(parts[-2:] if parts and parts[-1].startswith("seed-") else parts[-1:])


def shortened(value: Any) -> Any:
    """Of a setting, or of anything in JSON. A Hub id has one slash, and stays."""
    if isinstance(value, dict):
        return {shortened(key): shortened(own) for key, own in value.items()}
    if isinstance(value, list):
        return list(map(shortened, value))
    if not isinstance(value, str):
        return value
    return end_of(value) if value.startswith(("/", "~/", "./", "../")) else without_absolute_paths(value)


def without_absolute_paths(text: str) -> str:
    return ABSOLUTE.sub(lambda path: end_of(path[0]), text)
