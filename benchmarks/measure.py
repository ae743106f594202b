"""Running a command under a stopwatch, and holding figures against their targets."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Measurement:
    seconds: float
    peak_megabytes: float
    lines: list[tuple[float, str]]  # Each line of output, with the time at which it came.

    def time_of(self, text: str) -> float:
        return next(seconds for seconds, line in self.lines if text in line)


def measure(*arguments: object, cache: Path | None = None) -> Measurement:
    """Run Python with these arguments. `cache` stands in for the folder of tokenised corpora."""
    environment = os.environ | {"PYTHONUNBUFFERED": "1"} | ({"HF_ASSETS_CACHE": str(cache)} if cache else {})
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        assert child.stdout is not None
        lines = [(time.perf_counter() - start, line) for line in child.stdout]
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n" + "".join(line for _, line in lines))
    return Measurement(time.perf_counter() - start, usage.ru_maxrss / 1024, lines)


@dataclass
class Report:
    misses: list[str] = field(default_factory=list)

    def figure(self, name: str, value: float, at_least: float | None = None, at_most: float | None = None) -> None:
        missed = (at_least is not None and value < at_least) or (at_most is not None and value > at_most)
        target = f"at least {at_least}" if at_least else f"at most {at_most}" if at_most else ""
        print(f"{name:<66} {value:>9.4g}  {target}{'  MISSED' * missed}", flush=True)
        self.misses += [name] * missed
