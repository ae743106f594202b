"""What a sweep keeps beside each run's folder, and what follows from it when the sweep is started again."""

import json
from functools import cache
from pathlib import Path
from typing import Literal

import yaml

from wuglab.data.cache import digest
from wuglab.data.files import content_digest
from wuglab.data.hub import HUB_ID
from wuglab.errors import InputError
from wuglab.results.files import open_atomically
from wuglab.results.record import RESULTS
from wuglab.runs.output import CHECKPOINT, MANIFEST
from wuglab.runs.run import INPUT_NAMES, names_input
from wuglab.runs.sweep.plan import RUNS, PlannedRun

FORMAT = 1
CONTENT = "# The content of "

Status = Literal["new", "begun", "finished"]


class RunFiles:
    """`seed-0/` is the command's own. `seed-0.yaml` is a recipe that repeats the run, and `seed-0.log` its output."""

    def __init__(self, run: PlannedRun, root: Path) -> None:
        self.run, self.root = run, root
        self.recipe, self.log = run.folder.with_suffix(".yaml"), run.folder.with_suffix(".log")

    def status(self) -> Status:
        folder = self.run.folder
        return "finished" if (folder / RESULTS).exists() else "begun" if (folder / MANIFEST).exists() else "new"

    def require_unchanged(self) -> None:
        """Else one mean could cover runs with different settings or data."""
        if self.status() == "new":
            return
        if (parent := self.run.after) and not (parent.folder / RESULTS).exists():
            raise InputError(f"{self.run.folder}: started from {parent.folder}, which is gone. Delete this folder too.")
        was = self.recipe.read_text(encoding="utf-8") if self.recipe.exists() else ""
        before, now = (set(text.splitlines()) for text in (was, self._recipe_text()))
        # The sweep's folder may have been moved or spelled otherwise, and an earlier stage's output with it.
        if self.run.after:
            inside = self.run.after.folder.relative_to(self.root).as_posix()
            before, now = ({_from(inside, line) for line in lines} for lines in (before, now))
        if before != now:
            old, new = ("; ".join(sorted(filter(_is_setting, own))[:3]) for own in (before - now, now - before))
            inputs = sorted(line.removeprefix(CONTENT).partition(":")[0] for line in before ^ now)
            change = f"then: {old or 'unset'}. Now: {new or 'unset'}" if old or new else f"{inputs[0]} has changed"
            raise InputError(
                f"{self.run.folder}: was run with other settings or data ({change}). "
                "Name another --output_dir, delete that run's folder, or add --overwrite_output_dir to redo all."
            )

    def prepare(self) -> list[str]:
        """Write the recipe, and give the flags that start or resume the run."""
        with open_atomically(self.recipe) as file:
            file.write(self._recipe_text())
        manifest = self.run.folder / MANIFEST
        resumes = manifest.exists() and CHECKPOINT in json.loads(manifest.read_bytes())["files"]
        way = "--resume_from_checkpoint" if resumes else "--overwrite_output_dir"
        return ["--config", str(self.recipe), "--output_dir", str(self.run.folder), way]

    def failure(self) -> str:
        lines = self.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        return lines[-1].removeprefix("error: ") if lines else "no output"

    def absent_inputs(self) -> list[str]:
        """A model or a suite that is not there may be on the Hub."""
        return [
            f"{key} {path}"
            for key in self.run.settings
            for path in self._inputs(key)
            if not path.exists() and (key.endswith(("_file", *INPUT_NAMES)) or not HUB_ID.fullmatch(str(path)))
        ]

    def models(self) -> list[tuple[str, str | None]]:
        """Each with its revision."""
        return [(str(path), self.run.settings.get("model_revision")) for path in self._inputs("model_name_or_path")]

    def _inputs(self, key: str) -> list[Path]:
        """Apart from an earlier stage's output."""
        value = self.run.settings.get(key) if names_input(key) and key != "run_name" else None
        paths = map(Path, value if isinstance(value, list) else [value] if value else [])
        return [path.expanduser() for path in paths if not path.is_relative_to(self.root / RUNS)]

    def _recipe_text(self) -> str:
        settings = self.run.settings | {"seed": str(self.run.seed)}
        lines = [f"# Format {FORMAT}. A run of `wuglab {self.run.command}`."]
        for key, value in sorted(settings.items()):
            entry = yaml.safe_dump({key: value}, default_flow_style=True, allow_unicode=True, width=2**30)
            lines.append(entry.strip()[1:-1])  # Without the braces, and on one line.
            if contents := [_content(path, self.root.resolve()) for path in self._inputs(key) if path.exists()]:
                lines.append(f"{CONTENT}{key}: {digest(contents)}")
        return "\n".join([*lines, ""])


def _is_setting(line: str) -> bool:
    return not line.startswith(CONTENT)


def _from(start: str, line: str) -> str:
    return line.partition(":")[0] + ": " + line[line.index(start) :].rstrip("']") if start in line else line


@cache
def _file_digest(path: Path, version: tuple[int, int]) -> str:
    return content_digest(path)


def _content(path: Path, sweep: Path) -> list[str]:
    if not path.is_dir():
        return [_file_digest(path, (path.stat().st_mtime_ns, path.stat().st_size))] if path.is_file() else []
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "checkpoint-")))
    return [part for entry in entries if entry.resolve() != sweep for part in _content(entry, sweep)]
