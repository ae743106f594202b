"""Finding and starting the `run_*.py` scripts: inside an installed wheel, or beside `src` in a checkout."""

import gc
from pathlib import Path

FOLDERS = ("corpora", "pretraining", "finetuning", "probing", "hub", "experiments")


def command_name(script: Path) -> str:
    return script.stem.removeprefix("run_").replace("_", "-")


def find_scripts() -> dict[str, Path]:
    package = Path(__file__).resolve().parent
    root = package / "_scripts" if (package / "_scripts").is_dir() else package.parent.parent
    return {command_name(script): script for folder in FOLDERS for script in sorted((root / folder).glob("run_*.py"))}


def collect_seldom() -> None:
    """At Python's own threshold, the search for garbage is a quarter of the time that importing torch takes."""
    gc.set_threshold(50_000)
