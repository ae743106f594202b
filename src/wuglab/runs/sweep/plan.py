"""From a sweep's description to its list of runs."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from wuglab.data.cache import digest
from wuglab.errors import InputError, did_you_mean, require
from wuglab.results.folders import DEFAULT_SETTING
from wuglab.runs.recipes import UNSET, find_recipe, read_recipe
from wuglab.scripts import find_scripts

MAX_RUNS = 10_000
MAX_FOLDER_NAME = 100
RUNS = "runs"
PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
SET_BY_THE_SWEEP = ("seed", "output_dir", "overwrite_output_dir", "resume_from_checkpoint")

Settings = dict[str, Any]  # Values are text, lists of text or mappings, as in a recipe.


@dataclass
class Stage:
    command: str = ""
    after: str = ""  # A stage to follow, although none of its output is used.
    settings: Settings = field(default_factory=dict)
    grid: Settings = field(default_factory=dict)
    debug_settings: Settings = field(default_factory=dict)


@dataclass(eq=False)
class PlannedRun:
    stage: str
    command: str
    setting: str  # Names the combination of the grid's values.
    seed: int
    settings: Settings  # With the recipe's, so that a later change to the recipe is noticed.
    folder: Path
    after: "PlannedRun | None"

    @property
    def label(self) -> str:
        return f"{self.stage} {self.setting} seed {self.seed}"

    def lineage(self) -> dict[str, str]:
        """Its folder, and those of the runs that led to it, by stage."""
        return (self.after.lineage() if self.after else {}) | {self.stage: str(self.folder)}

    def options(self) -> set[tuple[str, str]]:
        return {(self.command, key) for key in self.settings}


def read_stage(name: str, description: Any) -> Stage:
    require(re.fullmatch(r"[\w-]+", name), f"Stage {name!r}: name it with letters, digits and underscores.")
    require(isinstance(description, dict), f"Stage {name}: give it a command, and settings or a grid.")
    keys = list(Stage.__dataclass_fields__)
    for key, value in description.items():
        require(key in keys, f"Stage {name}: unknown key {key!r}. A stage has {', '.join(keys)}.")
        require(
            key in ("command", "after") or isinstance(value, dict),
            f"Stage {name}: write {key} as `option: value` lines.",
        )
    stage, commands = Stage(**description), [command for command in find_scripts() if command != "sweep"]
    stage.command = str(stage.command).replace("_", "-")
    require(stage.command in commands, f"Stage {name}: its command must be one of {', '.join(commands)}.")
    return stage


def plan_runs(
    stages: Mapping[str, Stage], seeds: Sequence[int], assignments: Settings, root: Path, debug: bool, by_stage: bool
) -> list[PlannedRun]:
    """Seed by seed, so that a sweep that is cut short has every setting."""
    require(len(set(seeds)) == len(seeds), "--seeds names a seed twice. List each once.")
    variables, overrides = _sorted_assignments(stages, assignments)
    runs: list[PlannedRun] = []
    for seed in seeds[:1] if debug else seeds:
        earlier: dict[str, list[PlannedRun]] = {}
        for name, stage in stages.items():
            own = earlier[name] = []
            combinations = list(_combinations(name, stage.grid))
            for label, varied in combinations[:1] if debug else combinations:
                given = stage.settings | varied | overrides[name] | (stage.debug_settings if debug else {})
                for parent in _parents(name, given, stages, earlier):
                    parts = [parent.setting if parent else "", label]
                    setting = ",".join(part for part in parts if part not in ("", DEFAULT_SETTING)) or DEFAULT_SETTING
                    filled = _filled(given, variables | (parent.lineage() if parent else {}))
                    folder = root / RUNS / (name if by_stage else "") / _folder_name(setting) / f"seed-{seed}"
                    settings = _with_recipe(name, filled)
                    own.append(PlannedRun(name, stage.command, setting, seed, settings, folder, parent))
                    planned = (len(runs) + len(own)) * (len(seeds) if seed == seeds[0] and not debug else 1)
                    require(planned <= MAX_RUNS, f"The sweep has over {MAX_RUNS:,} runs. Divide it.")
            runs += own
    for path, uses in Counter(str(run.folder).casefold() for run in runs).items():
        require(uses == 1, f"{path}: two combinations of the grid would share this folder. Remove or name one.")
    return runs


def _sorted_assignments(stages: Mapping[str, Stage], assignments: Settings) -> tuple[Settings, dict[str, Settings]]:
    """The values of placeholders, and each stage's overridden options."""
    wanted = set(PLACEHOLDER.findall(repr(stages))) - stages.keys()
    if missing := sorted(wanted - assignments.keys()):
        raise InputError(f"The sweep needs more values. Add --set {' '.join(f'{name}=...' for name in missing)}")
    overrides: dict[str, Settings] = {name: {} for name in stages}
    for key, value in assignments.items():
        if key not in wanted:
            name, _, option = key.rpartition(".")
            name = name or next(iter(stages))
            meant = [name] if name in stages else [own for own in stages if stages[own].command == name]
            require(meant, f"--set {key}: there is no stage {name}.{did_you_mean(name, stages)}")
            for own in meant:
                varied = {key for _, settings in _combinations(own, stages[own].grid) for key in settings}
                require(option not in varied, f"--set {key}: the grid varies this option. Change the grid instead.")
                overrides[own][option] = value
    return {name: assignments[name] for name in wanted}, overrides


def _combinations(stage: str, grid: Settings) -> Iterator[tuple[str, Settings]]:
    """An axis is an option with a list of values, or any name with named bundles of options."""
    axes = []
    for key, values in grid.items():
        place = f"Stage {stage}, grid key {key!r}"
        require(values and isinstance(values, list | dict), f"{place}: list its values, as in [1, 2].")
        if isinstance(values, dict):
            require(all(isinstance(own, dict) for own in values.values()), f"{place}: give each name its options.")
            axes.append([(f"{key}={name}", own) for name, own in values.items()])
        else:
            names = ["+".join(map(str, value)) if isinstance(value, list) else value for value in values]
            axes.append([(f"{key}={name}", {key: value}) for name, value in zip(names, values, strict=True)])
    require(prod(map(len, axes)) <= MAX_RUNS, f"The sweep has over {MAX_RUNS:,} runs. Divide it.")
    for choices in product(*axes):
        options = Counter(key for _, own in choices for key in own)
        for option, uses in options.items():
            require(uses == 1, f"Stage {stage}: two keys of the grid set {option}. Keep it under one.")
        yield ",".join(name for name, _ in choices), {key: value for _, own in choices for key, value in own.items()}


def _parents(
    name: str, settings: Settings, stages: Mapping[str, Stage], earlier: dict[str, list[PlannedRun]]
) -> Sequence[PlannedRun | None]:
    named = [stage for stage in stages if stage in (stages[name].after, *PLACEHOLDER.findall(repr(settings)))]
    require(stages[name].after in ("", *stages), f"Stage {name}: there is no stage {stages[name].after} to follow.")
    if not named:
        return [None]
    require(named[-1] in earlier and named[-1] != name, f"Stage {name}: ${{{named[-1]}}} must be a stage above it.")
    in_line = all(run.lineage().keys() >= set(named) for run in earlier[named[-1]])
    require(in_line, f"Stage {name}: starts from both {' and '.join(named)}. A run can follow one chain of stages.")
    return earlier[named[-1]]


def _filled(value: Any, variables: Settings) -> Any:
    if isinstance(value, dict):
        return {key: _filled(own, variables) for key, own in value.items()}
    if isinstance(value, list):
        parts = (_filled(own, variables) for own in value)
        return [item for part in parts for item in (part if isinstance(part, list) else [part])]
    for name in PLACEHOLDER.findall(value):
        require(name in variables, f"${{{name}}} is neither a placeholder of the sweep nor an earlier stage.")
        if isinstance(variables[name], list):
            require(value == f"${{{name}}}", f"--set {name}: is part of {value!r}, so it takes one value.")
            return variables[name]
    return PLACEHOLDER.sub(lambda match: variables[match[1]], value)


def _with_recipe(stage: str, settings: Settings) -> Settings:
    for key in SET_BY_THE_SWEEP:
        require(key not in settings, f"Stage {stage}: the sweep sets {key} itself. Remove it; seeds go under `seeds`.")
    if recipe := settings.pop("config", None):
        settings = read_recipe(find_recipe(str(recipe), Path())) | settings
    return {key: value for key, value in settings.items() if value not in UNSET and key not in SET_BY_THE_SWEEP}


def _folder_name(setting: str) -> str:
    name = re.sub(r"[^\w=,.+-]+", "_", setting)
    if name == setting and len(name.encode()) <= MAX_FOLDER_NAME:
        return name
    return f"{name.encode()[:MAX_FOLDER_NAME].decode(errors='ignore')}-{digest(setting)[:8]}"
