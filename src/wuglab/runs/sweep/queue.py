"""Runs in turn or side by side, each as soon as a device and its earlier stage are ready."""

import logging
import signal
import subprocess
import time
from collections.abc import Sequence
from typing import NamedTuple

from wuglab.runs.launch import launch
from wuglab.runs.sweep.plan import PlannedRun
from wuglab.runs.sweep.state import RunFiles

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05


class _Running(NamedTuple):
    files: RunFiles
    process: subprocess.Popen[bytes]
    gpu: str | None
    start: float


class Queue:
    """`slots` has an entry for each run at a time: a GPU's name, an empty one for none, or None to leave it open."""

    def __init__(self, slots: Sequence[str | None], threads: int) -> None:
        self.free, self.threads = list(slots), threads
        self.running: list[_Running] = []
        self.failures: dict[PlannedRun, str] = {}
        self.statuses: dict[PlannedRun, int] = {}

    def work_through(self, runs: Sequence[RunFiles]) -> None:
        waiting = {files.run: files for files in runs}
        try:
            while waiting or self.running:
                for run in list(waiting) if self.free else ():
                    if run.after in self.failures:
                        self._fail(waiting.pop(run), f"not started, because {run.after.label} failed")
                    elif self.free and not self._awaits_parent(run, waiting):
                        self._start(waiting.pop(run), len(runs) - len(waiting), len(runs))
                time.sleep(POLL_SECONDS)
                for job in [job for job in self.running if job.process.poll() is not None]:
                    self._end(job)
        finally:
            for job in self.running:
                job.process.kill()
                job.process.wait()

    def _awaits_parent(self, run: PlannedRun, waiting: dict[PlannedRun, RunFiles]) -> bool:
        return run.after in waiting or any(job.files.run is run.after for job in self.running)

    def _start(self, files: RunFiles, number: int, total: int) -> None:
        gpu, verb = self.free.pop(0), "Resuming" if files.status() == "begun" else "Starting"
        logger.info("[%d/%d] %s %s. Its log: %s", number, total, verb, files.run.label, files.log)
        flags = files.prepare() + ([] if "num_threads" in files.run.settings else ["--num_threads", str(self.threads)])
        self.running.append(_Running(files, launch(files.run.command, flags, files.log, gpu), gpu, time.monotonic()))

    def _end(self, job: _Running) -> None:
        self.running.remove(job)
        self.free.append(job.gpu)
        self.statuses[job.files.run] = job.process.returncode
        if job.files.status() == "finished":
            logger.info("Finished %s in %.0f s.", job.files.run.label, time.monotonic() - job.start)
        elif job.process.returncode < 0:
            self._fail(job.files, f"ended by a signal ({signal.strsignal(-job.process.returncode)})")
        else:
            self._fail(job.files, job.files.failure())

    def _fail(self, files: RunFiles, cause: str) -> None:
        self.failures[files.run] = cause
        logger.warning("Failed: %s: %s", files.run.label, cause)
