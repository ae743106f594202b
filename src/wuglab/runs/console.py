"""What a command says: its log, and one message when it fails."""

import errno
import io
import logging
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from huggingface_hub import constants

from wuglab.errors import InputError
from wuglab.runs.resources import is_main_process

# As the system, torch, NumPy and SQLite put it.
FULL_DISK = re.compile(
    r"No space left on device|unexpected pos \d|file write failed|\d requested and \d+ written|or disk is full"
)


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def set_up_logging() -> None:
    logger = logging.getLogger("wuglab")
    logger.handlers = [_StandardError()]
    logger.setLevel(logging.INFO if is_main_process() else logging.ERROR)
    logger.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal need not have every character of a table.
        sys.stdout.reconfigure(errors="backslashreplace")
    if not sys.stderr.isatty():
        import transformers

        transformers.logging.disable_progress_bar()


@contextmanager
def naming_full_disk(output_dir: Path) -> Iterator[None]:
    """Each library reports one in its own way, and few say where."""
    try:
        yield
    except Exception as error:
        if not FULL_DISK.search(str(error)):
            raise
        places = [output_dir.absolute(), Path(constants.HF_ASSETS_CACHE), Path(tempfile.gettempdir())]
        fullest = min(places, key=lambda path: shutil.disk_usage(next(filter(Path.exists, (path, *path.parents)))).free)
        raise OSError(errno.ENOSPC, "", str(fullest)) from error


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _exit(f"error: {error}", 2)
    except OSError as error:
        if error.errno is None:
            raise
        place = f"{error.filename}: " if error.filename else ""
        _exit(f"error: {place}{os.strerror(error.errno)}. Mend that and run the command again.", 1)
    except KeyboardInterrupt:
        _exit("Interrupted.", 130)


def _exit(message: str, status: int) -> NoReturn:
    if not is_main_process():
        time.sleep(5)  # If the main process fails too, the launcher ends this one first and the message shows once.
    print(message, file=sys.stderr)
    sys.exit(status)
