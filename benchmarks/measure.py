"""Running a command under a stopwatch, and holding figures against their targets."""

import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
POLL_SECONDS = 0.02


@dataclass
class Measurement:
    seconds: float
    peak_megabytes: float
    lines: list[tuple[float, str]]  # Each line of output, with the time at which it came.

    def time_of(self, text: str) -> float:
        return next(seconds for seconds, line in self.lines if text in line)


class _Racer:
    """A Python process whose clock runs only while the process does."""

    def __init__(self, arguments: Sequence[object], log: Path, environment: Mapping[str, str]) -> None:
        self.command, self.log = [sys.executable, *map(str, arguments)], log
        self.environment = {**os.environ, "PYTHONUNBUFFERED": "1", **environment}
        self.result = Measurement(0, 0, [])
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, seconds: float) -> bool:
        """Take a turn, and say whether there is more to do."""
        start, before = time.perf_counter(), self.result.seconds
        if self.process is None:
            with self.log.open("wb") as log:
                self.process = subprocess.Popen(
                    self.command, env=self.environment, stdout=log, stderr=log, process_group=0
                )
        os.killpg(self.process.pid, signal.SIGCONT)
        while self.result.seconds - before < seconds:
            time.sleep(POLL_SECONDS)
            ended, status, usage = os.wait4(self.process.pid, os.WNOHANG)
            self.result.seconds = before + time.perf_counter() - start
            lines = self.log.read_text().split("\n")[len(self.result.lines) : -1]
            self.result.lines += [(self.result.seconds, line) for line in lines]
            if ended:
                self.process, self.result.peak_megabytes = None, usage.ru_maxrss / 1024
                if status:
                    sys.exit(f"{' '.join(self.command)} failed:\n{self.log.read_text()}")
                return False
        os.killpg(self.process.pid, signal.SIGSTOP)
        return True

    def end(self) -> None:
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)


def race(*entries: tuple[Sequence[object], float], **environment: str) -> list[Measurement]:
    """Run Python commands in turns, each for its number of seconds while the others are suspended.

    A shared machine's speed drifts by tens of percent within minutes. Turns give every command the same drift, if
    they are sized so that all finish at about the same time.
    """
    with TemporaryDirectory() as logs, ExitStack() as stack:
        turns = {
            _Racer(arguments, Path(logs, str(index)), environment): seconds
            for index, (arguments, seconds) in enumerate(entries)
        }
        racers = list(turns)
        for racer in racers:
            stack.callback(racer.end)
        while turns:
            turns = {racer: seconds for racer, seconds in turns.items() if racer.run(seconds)}
    return [racer.result for racer in racers]


def measure(*arguments: object, **environment: str) -> Measurement:
    return race((arguments, math.inf), **environment)[0]


@dataclass
class Report:
    misses: list[str] = field(default_factory=list)

    def figure(self, name: str, value: float, at_least: float | None = None, at_most: float | None = None) -> None:
        missed = (at_least is not None and value < at_least) or (at_most is not None and value > at_most)
        target = f"at least {at_least}" if at_least else f"at most {at_most}" if at_most else ""
        print(f"{name:<66} {value:>9.4g}  {target}{'  MISSED' * missed}", flush=True)
        self.misses += [name] * missed
