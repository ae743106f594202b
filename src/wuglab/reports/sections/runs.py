"""What was run, and how the runs differ."""

from typing import Any

from wuglab.reports.parts import Entry, Section, Study, Table
from wuglab.results.paths import end_of, shortened

NOT_OF_INTEREST = (
    *("seed", "output_dir", "overwrite_output_dir", "resume_from_checkpoint", "run_name", "logging_dir"),
    *("num_threads", "disable_tqdm", "runs", "names"),
)


def runs(study: Study) -> Section:
    rows = [[entry.name, entry.command, _seeds(entry)] for entry in study.entries]
    section = Section("Runs", [Table("Runs", ["name", "command", "seeds"], rows, text_columns=3)])
    for command in dict.fromkeys(entry.command for entry in study.entries):
        entries = study.of(command)
        settings = [entry.condition.runs[0].settings for entry in entries]
        keys = dict.fromkeys(key for own in settings for key in own if key not in NOT_OF_INTEREST)
        varied = [key for key in keys if any(own.get(key) != settings[0].get(key) for own in settings)]
        if varied:
            rows = [
                [entry.name, *(_shown(own.get(key)) for key in varied)]
                for entry, own in zip(entries, settings, strict=True)
            ]
            section.parts.append(
                Table(f"Settings that differ: {command}", ["run", *varied], rows, text_columns=len(varied) + 1)
            )
    return section


def _seeds(entry: Entry) -> str:
    seeds = ", ".join(str(run.settings.get("seed", "–")) for run in entry.condition.runs)
    return seeds + (f" ({entry.condition.unfinished} more unfinished or failed)" if entry.condition.unfinished else "")


def _shown(value: Any) -> str:
    """A report gets passed on, so it shows only the end of a path."""
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if isinstance(value, str) and value.count("/") > 1 and ":" not in value:
        return end_of(value)
    return "unset" if value is None else str(shortened(value))
