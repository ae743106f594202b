"""The keys of a sweep's file, which are also flags."""

from dataclasses import dataclass
from typing import Any

import yaml

from wuglab.errors import InputError, require
from wuglab.options import option
from wuglab.runs.recipes import TextLoader
from wuglab.runs.sweep.plan import Settings, Stage, read_stage


@dataclass
class SweepDescription:
    """The sweep"""

    command: str | None = option(None, "Such as lm or minimal-pairs.")
    settings: str | None = option(None, "Options of every run, as a YAML mapping. `config` names a recipe.")
    grid: str | None = option(None, "Options with a list of values each. Every combination is run.")
    debug_settings: str | None = option(None, "Options that --debug adds.")
    stages: str | None = option(None, "In place of those four: named stages, which each have them.")
    seeds: list[int] | None = option(None, "Each combination runs with each. Unset: 42.")
    set: list[str] | None = option(
        None, "NAME=VALUE fills ${NAME}, or else overrides [STAGE. or COMMAND.]OPTION.", action="extend"
    )

    def read_stages(self) -> dict[str, Stage]:
        keys = [key for key in Stage.__dataclass_fields__ if getattr(self, key, None)]
        if not self.stages:
            require(self.command, "The sweep has no command. Name a file with --config, or give --command.")
            name = str(self.command)
            return {name: read_stage(name, {key: _parsed(getattr(self, key), key) for key in keys})}
        require(not keys, f"The sweep has stages, so {' and '.join(keys)} must be inside one of them.")
        stages = _parsed(self.stages, "stages")
        require(stages and isinstance(stages, dict), "Write the stages as `name:` with that stage's keys below.")
        return {name: read_stage(name, description) for name, description in stages.items()}

    def assignments(self) -> Settings:
        values = {}
        for entry in self.set or ():
            name, equals, value = entry.partition("=")
            require(name and equals, f"--set {entry}: write NAME=VALUE, and a list as 'NAME=[a, b]'.")
            values[name] = _parsed(value, f"--set {name}") if value.startswith("[") else value
        return values


def _parsed(text: str, name: str) -> Any:
    try:
        return yaml.load(text, TextLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{name}: not valid YAML ({getattr(error, 'problem', 'a forbidden character')}).") from error
