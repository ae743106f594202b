"""Work without a model, divided over a machine's cores and over the processes that Accelerate starts.

The processes share nothing but a folder, so they need no torch.
"""

import os
import shutil
import time
import uuid
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tqdm.auto import tqdm

from wuglab.runs.resources import process_count
from wuglab.runs.workers import worker_pool

POLL_SECONDS, PROGRESS_SECONDS = 0.05, 2


class Share(NamedTuple):
    """One worker's part of a numbered list of jobs."""

    rank: int = 0
    ranks: int = 1
    worker: int = 0
    workers: int = 1

    def has(self, job: int) -> bool:
        return job % self.ranks == self.rank and job // self.ranks % self.workers == self.worker


class Team:
    def __init__(self, folder: Path, cores: int) -> None:
        self.folder, self.cores = folder / "meetings", cores
        self.rank, self.ranks = int(os.environ.get("RANK", 0)), process_count()
        self.meetings = 0

    def spread(self, work: Callable[[Share], None], title: str, jobs: int | None, output: Path) -> None:
        """Returns when every process has done its part. Each job leaves one entry in `output`."""
        output.mkdir(parents=True, exist_ok=True)
        workers = min(self.cores, -(-jobs // self.ranks)) if jobs else self.cores
        shares = [Share(self.rank, self.ranks, worker, workers) for worker in range(workers)]
        with worker_pool(workers, work) as submit:
            running = set(map(submit, shares))
            with tqdm(desc=title, total=jobs, unit="piece", disable=True if self.rank else None, delay=1) as bar:
                while running:
                    ended, running = wait(running, PROGRESS_SECONDS, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
                    bar.update(sum(not name.startswith(".") for name in os.listdir(output)) - bar.n)  # noqa: PTH208
        self.meet()

    def meet(self) -> None:
        """Wait for all. The main process answers each other's fresh token, so a killed run's files fool nobody."""
        self.meetings += 1
        if self.ranks > 1:
            folder = self.folder / str(self.meetings)
            self._call_in(folder / str(self.rank)) if self.rank else self._answer(folder)

    def _answer(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        calls = [folder / str(rank) for rank in range(1, self.ranks)]
        while not all(_is_call(call) for call in calls):
            time.sleep(POLL_SECONDS)
        for call in calls:
            call.with_suffix(".answer").write_text(call.read_text())
        while any(call.exists() for call in calls):  # The folder may be removed next.
            time.sleep(POLL_SECONDS)

    def _call_in(self, call: Path) -> None:
        token = f"{uuid.uuid4()}\n"
        while True:
            with suppress(OSError):  # The main process may not have made the folder yet.
                if not call.exists():
                    call.write_text(token)
                if call.with_suffix(".answer").read_text() == token:
                    call.unlink()
                    return
            time.sleep(POLL_SECONDS)


def _is_call(path: Path) -> bool:
    return path.exists() and path.read_text().endswith("\n")
