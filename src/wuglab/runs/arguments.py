"""From defaults, a recipe and flags, in rising precedence, to a command's dataclasses."""

import json
import sys
from argparse import Action, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from transformers import HfArgumentParser

from wuglab.errors import InputError, did_you_mean, require
from wuglab.runs.console import reporting_errors
from wuglab.runs.recipes import find_recipe, read_recipe
from wuglab.runs.resources import connect_cpu_processes
from wuglab.scripts import command_name

Translator = Callable[[dict[str, Any], Path, set[str]], dict[str, Any]]


class _HelpFormatter(RawDescriptionHelpFormatter):
    def _get_help_string(self, action: Action) -> str:
        shown = action.default is not None and action.nargs != 0
        return (action.help or "") + (" Default: %(default)s." if shown else "")

    def _format_action_invocation(self, action: Action) -> str:
        choices = f" {{{','.join(map(str, action.choices))}}}" if action.choices else ""
        return action.option_strings[0] + choices + (" ..." if action.nargs == "+" else "")


class _Parser(HfArgumentParser):
    def __init__(self, groups: tuple[type, ...], description: str | None) -> None:
        super().__init__(
            prog=f"wuglab {command_name(Path(sys.argv[0]))}",
            usage="%(prog)s [--config RECIPE] [flags]",
            description=description,
            formatter_class=_HelpFormatter,
            allow_abbrev=False,
        )
        self.add_argument("--config", help="A recipe's name or path. Flags override it.")
        for group in groups:
            group._argument_group_name = (group.__doc__ or "").splitlines()[0]  # type: ignore[attr-defined]
            self._add_dataclass_arguments(group)
            for item in fields(group):
                if "type" in item.metadata:  # HfArgumentParser goes by the annotation alone.
                    self._option_string_actions[f"--{item.name}"].type = item.metadata["type"]
                if item.type == bool | None:  # Like the other switches, it needs no value.
                    action = self._option_string_actions[f"--{item.name}"]
                    action.nargs, action.const = "?", True
        if resume := self._option_string_actions.get("--resume_from_checkpoint"):
            resume.nargs, resume.const = "?", "true"
            resume.help = "Go on with the run in --output_dir, from its last checkpoint or from the one named."

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See --help.")

    def apply_recipe(self, path: Path, values: Namespace, translate: Translator | None) -> None:
        keys = {action.dest for action in self._actions} - {"help", "config"}
        settings = read_recipe(path)
        for key, value in (translate(settings, path, keys) if translate else settings).items():
            require(key in keys, f"{path}: unknown key {key!r}.{did_you_mean(key, keys) or ' See --help.'}")
            if isinstance(value, list):
                flags = [f"--{key}", *map(str, value)]
            else:
                flags = [f"--{key}={json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value}"]
            try:
                self.parse_args(flags, values)
            except InputError as error:
                raise InputError(f"{path}, key {key!r}: {error}") from error


def parse_arguments(
    description: str | None,
    *groups: type,
    passes_on: bool = False,
    translate: Translator | None = None,
    default_recipe: Callable[[Namespace], str | None] = lambda flags: None,
) -> tuple[Any, ...]:
    """An instance of each dataclass in `groups`, which `--help` lists in this order.

    With `passes_on`, unknown flags are no error, and follow as a mapping like a recipe's. `translate` turns
    another program's settings file into a recipe, given the command's options. `default_recipe` may name one for
    flags without `--config`.
    """
    with reporting_errors():
        parser = _Parser(groups, description)
        values, unknown = parser.parse_known_args()
        if unknown and not (passes_on and unknown[0].startswith("--")):
            hint = did_you_mean(unknown[0].partition("=")[0], parser._option_string_actions)
            raise InputError(f"unknown flag or stray value {unknown[0]}.{hint or ' See --help.'}")
        if recipe := values.config or default_recipe(values):
            from_recipe = Namespace()
            parser.apply_recipe(find_recipe(recipe, Path(sys.argv[0]).parent / "recipes"), from_recipe, translate)
            values = parser.parse_known_args(namespace=from_recipe)[0]
        require(getattr(values, "output_dir", True), "--output_dir is required. Name a new folder for the results.")
        connect_cpu_processes()
        built = tuple(_build(group, values) for group in groups)
        return (*built, _as_recipe(unknown)) if passes_on else built


def _as_recipe(arguments: list[str]) -> dict[str, Any]:
    lists: dict[str, list[str]] = {}
    for argument in arguments:
        if argument.startswith("--"):
            name, equals, value = argument[2:].partition("=")
            values = lists[name.replace("-", "_")] = [value] if equals else []
        else:
            values.append(argument)
    return {name: values if len(values) > 1 else values[0] if values else "true" for name, values in lists.items()}


def _build(group: type, values: Namespace) -> Any:
    try:
        return group(**{item.name: getattr(values, item.name) for item in fields(group) if item.init})
    except InputError:
        raise
    except ValueError as error:  # TrainingArguments checks itself.
        raise InputError(f"{' '.join(str(error).split()).rstrip('.')}. See --help.") from error
