"""Dataclass fields that describe and check themselves, so that one class serves Python, flags and recipes."""

from dataclasses import field, fields
from typing import Any

from wuglab.errors import require


def option(default: Any, description: str, **parsing: Any) -> Any:
    """A field with its help text. `parsing` goes to argparse."""
    return field(default=default, metadata={"help": description.replace("%", "%%"), **parsing})


def require_at_least(minimum: int, settings: Any, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        require(value is None or value >= minimum, f"--{name} must be at least {minimum}, not {value}.")


def require_shares(settings: Any, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        require(value is None or 0 <= value <= 1, f"--{name} must lie between 0 and 1, not {value}.")


def as_settings(*groups: Any) -> dict[str, Any]:
    """The fields of several dataclasses in one flat mapping."""
    settings: dict[str, Any] = {}
    for group in groups:
        if hasattr(group, "to_dict"):  # TrainingArguments, whose own method hides the Hub token.
            settings |= group.to_dict()
        else:
            settings |= {item.name: getattr(group, item.name) for item in fields(group)}
    return settings
