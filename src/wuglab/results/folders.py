"""Reading result folders back: single runs, sweeps, and folders of either."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wuglab.errors import InputError, first_line, require
from wuglab.results.record import FORMAT, PREDICTIONS, RESULTS, Score

logger = logging.getLogger(__name__)

SWEEP = "sweep.json"
SWEEP_FORMAT = 1
DEFAULT_SETTING = "default"  # Of a sweep without a grid.
SCORE_KEYS = {"set", "split", "metric", "value", "n"}


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    command: str
    model: str | None
    scores: list[Score]
    counts: dict[str, int]
    settings: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> "SavedRun":
        record = read_results(folder)
        details = record.get("counts", {}), record.get("settings", {})
        return cls(folder, record["command"], record.get("model"), record["scores"], *details)

    @property
    def has_predictions(self) -> bool:
        return (self.folder / PREDICTIONS).is_file()

    def predictions(self) -> Iterator[dict[str, Any]]:
        path = self.folder / PREDICTIONS
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if not line.strip():
                    continue
                try:
                    item = json.loads(line)
                    item["set"], item["id"], item["tally"].keys()
                except (ValueError, LookupError, TypeError, AttributeError) as error:
                    cause = "not a prediction with a set, an id and a tally"
                    raise InputError(f"{path}, line {number}: {cause}. Score the run again.") from error
                yield item


@dataclass(frozen=True)
class Condition:
    """Runs that differ in their seed alone."""

    name: str
    runs: list[SavedRun]
    unfinished: int = 0
    sweep: Path | None = None
    stage: str | None = None


def read_results(folder: Path) -> dict[str, Any]:
    record = _read_record(folder / RESULTS, FORMAT, ("command", "scores"))
    whole = all(isinstance(row, dict) and row.keys() >= SCORE_KEYS for row in record["scores"])
    require(whole, f"{folder / RESULTS}: a score lacks one of {', '.join(sorted(SCORE_KEYS))}. Run it again.")
    return record


def load_conditions(folders: Sequence[str], names: Sequence[str] | None = None) -> list[Condition]:
    """Each with a name of its own within its stage. `names` replaces those of the folders."""
    paths = [Path(folder).expanduser() for folder in folders]
    require(not names or len(names) == len(paths), f"--names needs one name for each of the {len(paths)} folders.")
    require(len({path.resolve() for path in paths}) == len(paths), "A result folder is named twice. Name each once.")
    conditions = []
    for path, name in zip(paths, names or short_names(paths), strict=True):
        require(path.is_dir(), f"{path}: no such folder. Name the --output_dir of a run or a sweep.")
        found = list(_conditions_in(path))
        require(found, f"{path}: holds no finished run, which would have a {RESULTS}. Check the folder.")
        prefix = name if names or len(paths) > 1 else ""
        conditions += [replace(own, name=_joined(prefix, own.name) or name) for own in found]
    for (name, _), uses in Counter((own.name, own.stage) for own in conditions).items():
        require(uses == 1, f"Two results would both be called {name!r}. Give them other --names.")
    for own in conditions:
        if own.unfinished:
            logger.warning("%s: %d run(s) are unfinished or failed, and are left out.", own.name, own.unfinished)
    return [own for own in conditions if own.runs]


def sweep_conditions(folder: Path) -> Iterator[Condition]:
    settings: dict[tuple[str, str], list[Path]] = {}
    for run in _read_record(folder / SWEEP, SWEEP_FORMAT, ("runs",))["runs"]:
        settings.setdefault((run["stage"], run["setting"]), []).append(folder / run["folder"])
    for (stage, setting), folders in settings.items():
        yield replace(_over_seeds(setting, folders), sweep=folder, stage=stage)


def _conditions_in(folder: Path) -> Iterator[Condition]:
    if (folder / SWEEP).is_file():
        found = list(sweep_conditions(folder))
        yield from found if any(own.runs for own in found) else ()
    elif (folder / RESULTS).is_file():
        run = SavedRun.load(folder)
        yield from [Condition("", [run])] * (run.command != "report")
    elif seeds := sorted(path for path in folder.glob("seed-*") if path.is_dir()):
        yield from filter(lambda own: own.runs, [_over_seeds("", seeds)])
    else:
        for inner in sorted(folder.iterdir()):
            if inner.is_dir() and not inner.is_symlink() and not inner.name.startswith("."):
                yield from (replace(own, name=_joined(inner.name, own.name)) for own in _conditions_in(inner))


def _over_seeds(name: str, folders: Sequence[Path]) -> Condition:
    runs = [SavedRun.load(folder) for folder in folders if (folder / RESULTS).is_file()]
    return Condition(name, runs, len(folders) - len(runs))


def _joined(*names: str) -> str:
    return "/".join(filter(None, names))


def short_names(paths: Sequence[Path]) -> list[str]:
    """The shortest ends of the paths that tell them apart."""
    parts = [path.resolve().parts for path in paths]
    names = []
    for own in parts:
        length = next(n for n in range(1, len(own) + 1) if sum(other[-n:] == own[-n:] for other in parts) == 1)
        names.append("/".join(own[-length:]))
    return names


def _read_record(path: Path, newest: int, keys: Sequence[str]) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({first_line(error)}). Run the command again.") from error
    ours = isinstance(record, dict) and isinstance(record.get("format"), int)
    require(ours, f"{path}: was not written by wuglab. Name the --output_dir of a run or a sweep.")
    require(record["format"] <= newest, f"{path}: has format {record['format']}, from a later wuglab. Upgrade.")
    require(record.keys() >= set(keys), f"{path}: lacks {' or '.join(keys)}. Run the command again.")
    return record
