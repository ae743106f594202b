"""What a command says: its log, and one message when it fails."""

import io
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from wuglab.errors import InputError
from wuglab.runs.resources import is_main_process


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
