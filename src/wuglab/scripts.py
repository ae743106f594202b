"""Where the `run_*.py` scripts lie: inside an installed wheel, or beside `src` in a checkout."""

from pathlib import Path

FOLDERS = ("corpora", "pretraining", "finetuning", "probing", "hub", "experiments")


def command_name(script: Path) -> str:
    return script.stem.removeprefix("run_").replace("_", "-")


def find_scripts() -> dict[str, Path]:
    package = Path(__file__).resolve().parent
    root = package / "_scripts" if (package / "_scripts").is_dir() else package.parent.parent
    return {command_name(script): script for folder in FOLDERS for script in sorted((root / folder).glob("run_*.py"))}
