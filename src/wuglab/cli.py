"""The `wuglab` command: `wuglab some-name` runs `run_some_name.py`."""

import ast
import runpy
import sys
from pathlib import Path

from wuglab.errors import did_you_mean
from wuglab.scripts import collect_seldom, find_scripts


def usage(scripts: dict[str, Path]) -> str:
    lines = ["usage: wuglab COMMAND [--config RECIPE] [flags]", "", "commands:"]
    for name, script in scripts.items():
        docstring = ast.get_docstring(ast.parse(script.read_bytes())) or name
        lines.append(f"  {name:<18} {docstring.splitlines()[0]}")
    return "\n".join([*lines, "", "`wuglab COMMAND --help` lists a command's flags, and `--sample` tries it out."])


def main() -> None:
    scripts = find_scripts()
    command, *flags = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print(usage(scripts))
    elif command == "--version":
        from importlib.metadata import version

        print(version("wuglab"))
    elif script := scripts.get(command.replace("_", "-")):
        collect_seldom()
        sys.argv = [str(script), *flags]
        runpy.run_path(str(script), run_name="__main__")
    else:
        hint = did_you_mean(command, scripts)
        print(f"error: there is no command {command!r}.{hint} `wuglab --help` lists them.", file=sys.stderr)
        sys.exit(2)
