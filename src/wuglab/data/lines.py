"""Text files, a line at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from io import TextIOWrapper
from pathlib import Path

from xopen import xopen

from wuglab.errors import InputError, first_line

MAX_LINE_CHARACTERS = 10_000_000


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Every line with its number and its line end, from a plain or compressed file."""
    return numbered_lines(path, partial(xopen, path, "rt", encoding=encoding, threads=0), encoding)


def numbered_lines(
    path: Path | str, open_text: Callable[[], TextIOWrapper], encoding: str
) -> Iterator[tuple[int, str]]:
    mend = "Save it as UTF-8, or name its encoding, such as --encoding cp1252 or --encoding utf-16."
    number, raw = 0, ""
    try:
        with open_text() as file:
            file.reconfigure(newline="")
            for line in iter(partial(file.readline, MAX_LINE_CHARACTERS + 2), ""):
                before, raw = raw, line
                if "\r" in line:
                    # Python's csv module ends lines with CR CR LF on Windows. A blank line would end a sentence.
                    if line == "\r\n" and before.endswith("\r"):
                        continue
                    line = line.rstrip("\r\n") + "\n"
                number += 1
                if len(line) > MAX_LINE_CHARACTERS and len(line.removesuffix("\n")) > MAX_LINE_CHARACTERS:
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
    except InputError:
        raise
    except Exception as error:  # Each decompressor has its own class, and zstd's depends on the versions installed.
        raise InputError(f"{path}: unreadable after line {number} ({first_line(error)}). Check the file.") from error


def with_plain_spaces(text: str) -> str:
    """Stimuli pasted from a document have no-break spaces, which look alike and tokenise quite differently."""
    return text.replace("\u00a0", " ")


def read_filled_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without the white space around them."""
    return ((number, text) for number, line in read_lines(path, encoding) if (text := line.strip()))
