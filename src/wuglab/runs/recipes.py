"""Recipes: YAML files whose keys are a command's flags."""

from pathlib import Path
from typing import Any

import yaml

from wuglab.data.files import existing_file
from wuglab.data.lines import read_lines
from wuglab.errors import InputError, require
from wuglab.scripts import find_scripts

UNSET = ("", "~", "null")


class TextLoader(yaml.BaseLoader):
    """Leaves values as text, and refuses a repeated key, whose first value PyYAML would drop."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value} is repeated", problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


def find_recipe(name: str, beside: Path) -> Path:
    """A path, or the name of a recipe in `beside` or among those that ship."""
    if Path(name).is_file():
        return Path(name)
    folders = [beside, *(script.parent / "recipes" for script in find_scripts().values())]
    known = {path.stem: path for folder in reversed(folders) for path in sorted(folder.glob("*.yaml"))}
    if name in known:
        return known[name]
    require((beside / name).is_file(), f"{name}: no such file or recipe. The recipes are {', '.join(sorted(known))}.")
    return existing_file(beside / name)


def read_recipe(path: Path, children: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The settings, over those of the recipe named by `extends`. Values stay text, to be converted as flags are."""
    require(path.resolve() not in children, f"{path}: extends itself. Give it another name than its parent.")
    try:
        settings = yaml.load("".join(line for _, line in read_lines(path)), TextLoader) or {}
    except yaml.YAMLError as error:
        line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        cause = getattr(error, "problem", "a forbidden character")
        raise InputError(f"{path}{line}: not valid YAML ({cause}). Write a `key: value` a line.") from error
    require(isinstance(settings, dict), f"{path}: not a recipe. Write a `key: value` a line.")
    if parent := settings.pop("extends", None):
        settings = read_recipe(find_recipe(str(parent), path.parent), (*children, path.resolve())) | settings
    return {key: value for key, value in settings.items() if value not in UNSET}
