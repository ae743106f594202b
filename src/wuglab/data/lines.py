"""Text files, a line at a time."""

import lzma
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from xopen import xopen

from wuglab.errors import InputError, first_line

MAX_LINE_CHARACTERS = 10_000_000


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Every line with its number and its line end, from a plain or compressed file."""
    return numbered_lines(path, partial(xopen, path, "rt", encoding=encoding, threads=0), encoding)


def numbered_lines(path: Path | str, open_text: Callable[[], IO[str]], encoding: str) -> Iterator[tuple[int, str]]:
    mend = "Save it as UTF-8, or name its encoding, such as --encoding cp1252 or --encoding utf-16."
    number = 0
    try:
        with open_text() as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), start=1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{path}, line {number}: over {MAX_LINE_CHARACTERS:,} characters. Break it up.")
                if "\0" in line:
                    raise InputError(f"{path}, line {number}: has NUL bytes, so it is not {encoding} text. {mend}")
                # Files joined with `cat` have a byte-order mark at the start of each part.
                yield number, line.removeprefix("\ufeff")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise InputError(f"{path}, line {number + 1}: not valid {encoding} text. {mend}") from error
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is unknown. Use a name such as utf-8, cp1252 or utf-16.") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: unreadable after line {number} ({first_line(error)}). Check the file.") from error


def with_plain_spaces(text: str) -> str:
    """Stimuli pasted from a document have no-break spaces, which look alike and tokenise quite differently."""
    return text.replace("\u00a0", " ")


def read_filled_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without the white space around them."""
    return ((number, text) for number, line in read_lines(path, encoding) if (text := line.strip()))
