"""Dataclass fields that describe and check themselves, so that one class serves Python, flags and recipes."""

from dataclasses import field, fields
from fractions import Fraction
from typing import Any, Literal, get_args, get_origin

from wuglab.errors import require

MULTIPLES = {"B": 10**9, "M": 10**6, "K": 10**3}


def option(default: Any, description: str, **parsing: Any) -> Any:
    """A field with its help text. `parsing` goes to argparse."""
    return field(default=default, metadata={"help": description.replace("%", "%%"), **parsing})


def whole_number(text: str) -> int:
    """Reads 2500000, 2.5e6 and 2.5M."""
    multiple = MULTIPLES.get(text[-1:].upper())
    number = Fraction(text[:-1]) * multiple if multiple else Fraction(text)
    if number.denominator != 1:
        raise ValueError(text)
    return int(number)


def short_count(number: int) -> str:
    """20M for 20,000,000."""
    return next((f"{number // size}{name}" for name, size in MULTIPLES.items() if number % size == 0), str(number))


def require_at_least(minimum: int, settings: Any, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        require(value is None or value >= minimum, f"--{name} must be at least {minimum}, not {value}.")


def require_choices(settings: Any) -> None:
    """Flags are checked by their parser. This does so for a call from Python."""
    for item in fields(settings):
        kinds = (own for own in (item.type, *get_args(item.type)) if get_origin(own) is Literal)
        choices, value = [choice for own in kinds for choice in get_args(own)], getattr(settings, item.name)
        require(
            not choices or value in (*choices, item.default), f"{item.name} must be one of {choices}, not {value!r}."
        )


def require_shares(settings: Any, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        require(value is None or 0 <= value <= 1, f"--{name} must lie between 0 and 1, not {value}.")


def require_confidence(settings: Any) -> None:
    require(0 < settings.confidence < 1, f"--confidence must lie between 0 and 1, not {settings.confidence}.")


def as_settings(*groups: Any) -> dict[str, Any]:
    """The fields of several dataclasses in one flat mapping."""
    settings: dict[str, Any] = {}
    for group in groups:
        if hasattr(group, "to_dict"):  # TrainingArguments, whose own method hides the Hub token.
            settings |= group.to_dict()
        else:
            settings |= {item.name: getattr(group, item.name) for item in fields(group)}
    return settings
