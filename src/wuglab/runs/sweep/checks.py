"""Mistakes that can be found before a sweep's first run."""

import logging
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wuglab.data.hub import require_model
from wuglab.errors import InputError, did_you_mean, require
from wuglab.results.record import RESULTS
from wuglab.runs.sweep.plan import RUNS, PlannedRun
from wuglab.runs.sweep.state import RunFiles

logger = logging.getLogger(__name__)


def require_known_options(runs: Sequence[PlannedRun]) -> None:
    commands = list(dict.fromkeys(run.command for run in runs))
    with ThreadPoolExecutor() as pool:
        options = dict(zip(commands, pool.map(_options, commands), strict=True))
    for run in runs:
        for key in sorted(run.settings.keys() - options[run.command]):
            hint = did_you_mean(key, options[run.command]) or f" See `wuglab {run.command} --help`."
            raise InputError(f"Stage {run.stage}: `wuglab {run.command}` has no option {key!r}.{hint}")


def _options(command: str) -> set[str]:
    """Asked of the command itself, in a process of its own, so that the sweep needs no torch."""
    text = subprocess.check_output([sys.executable, "-m", "wuglab", command, "--help"], text=True)
    return {line.split()[0].removeprefix("--") for line in text.splitlines() if line.startswith("  --")}


def check_inputs(runs: Sequence[RunFiles], overwrites: bool) -> None:
    """A run with a missing input fails by itself, but a mistyped command must not cost the earlier runs."""
    for absent in dict.fromkeys(name for run in runs for name in run.absent_inputs()):
        require(not overwrites, f"{absent}: no such file or folder. Check the path.")
        logger.warning("%s: no such file or folder, so its runs will fail.", absent)


def require_models(runs: Sequence[RunFiles]) -> None:
    for model, revision in {own for run in runs for own in run.models()}:
        require_model(model, revision)


def warn_of_runs_left_out(root: Path, runs: Sequence[PlannedRun]) -> None:
    finished = {path.parent for depth in ("*", "*/*") for path in (root / RUNS).glob(f"{depth}/seed-*/{RESULTS}")}
    if others := sorted(finished - {run.folder for run in runs}):
        advice = "To add seeds or values, list the earlier ones too."
        logger.warning(
            "%d finished run(s), such as %s, are left out of the summary. %s", len(others), others[0], advice
        )
