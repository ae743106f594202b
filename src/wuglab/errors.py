"""The error that users can mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(ValueError):
    """Bad data or settings. A command prints the message alone and exits with status 2."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        require(find_spec(module), f"This needs {module}, from an extra. Run `pip install 'wuglab[{extra}]'`.")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no known word is close."""
    close = get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def first_line(error: BaseException) -> str:
    """The gist of another library's error."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(". ")
