"""What a report is made from, and what it is made of."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from wuglab.results.folders import Condition
from wuglab.results.record import GAP, Score
from wuglab.results.seeds import over_seeds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Shown in percent.
SHARES = (
    *(
        "accuracy",
        "question_share",
        "sampling_share",
        "f1",
        "precision",
        "recall",
        "strict_f1",
        "type_f1",
        "intent_accuracy",
    ),
    *("macro_f1", "same_entity", "exact_match", "f1_and_intent", "majority_baseline", "unknown_rate"),
    *("uuas", "uas", "las", "root_accuracy", "control_accuracy", "selectivity", "best_single_source_uuas"),
    *("projective_recall", "nonprojective_recall", "adjective_before_accuracy", "adjective_after_accuracy"),
)


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    records: Sequence[dict[str, Any]] = ()  # The unrounded values, for the CSV file. Without them it has the cells.
    text_columns: int = 1  # The others hold numbers.
    has_sentences: bool = False  # Of the data.


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[], "Figure"]  # Picklable, so that another process can do it.
    note: str = ""
    has_sentences: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Table | Plot] = field(default_factory=list)
    note: str = ""


@dataclass(frozen=True)
class Entry:
    """A condition under its name in the report, with its scores summed up over seeds."""

    name: str
    condition: Condition
    scores: list[Score]

    @property
    def command(self) -> str:
        return self.condition.runs[0].command


class Study:
    def __init__(self, conditions: Sequence[Condition], confidence: float, x_axis: str | None, examples: int) -> None:
        self.confidence, self.x_axis, self.examples = confidence, x_axis, examples
        uses = Counter(own.name for own in conditions)
        self.entries = [
            Entry(f"{own.name} ({own.stage})" if uses[own.name] > 1 else own.name, own, self._scores(own))
            for own in conditions
        ]

    def _scores(self, condition: Condition) -> list[Score]:
        return over_seeds(condition.runs, self.confidence, keep_own_intervals=True)

    def of(self, *commands: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.command in commands]

    def apart_from(self, *commands: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.command not in commands]

    @property
    def interval_note(self) -> str:
        return (
            f"With several seeds: their mean and its {self.confidence * 100:g}% Student-t interval. "
            "With one: its 95% interval over items, where there is one."
        )


def scale(metric: str) -> int:
    return 100 if metric.removesuffix("_difference").removesuffix(GAP) in SHARES else 1


def with_unit(metric: str) -> str:
    return metric.replace("_", " ") + (" (%)" if scale(metric) == 100 else "")


def number(value: float | None, metric: str, sign: str = "") -> str:
    if value is None:
        return "–"
    if metric in ("subwords_per_word", "unknown_rate"):
        return f"{scale(metric) * value:{sign}.2f}"
    if scale(metric) == 100:
        return f"{100 * value:{sign}.1f}"
    return f"{value:{sign},.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:{sign}.3f}"


def with_deviation(row: Score | None) -> str:
    if row is None:
        return "–"
    return " ± ".join(number(row[key], row["metric"]) for key in ("value", "std")[: 1 + (row.get("std") is not None)])


def bounded(value: float, metric: str) -> float:
    """A t-interval over few seeds can reach beyond what a share can be."""
    return (
        min(1, max(-1 if metric.endswith(("_difference", "selectivity")) else 0, value))
        if scale(metric) == 100
        else value
    )


def interval(row: Score, sign: str = "") -> str:
    if row["low"] is None:
        return "–"
    return " to ".join(number(bounded(row[key], row["metric"]), row["metric"], sign) for key in ("low", "high"))


def spread(row: Score) -> tuple[float, ...]:
    """For a drawing: the value, and how far its interval reaches below and above it."""
    ends = (row["value"] if row[end] is None else bounded(row[end], row["metric"]) for end in ("low", "high"))
    return tuple(scale(row["metric"]) * own for own in (row["value"], *(abs(end - row["value"]) for end in ends)))


def p_value(value: float | None) -> str:
    return "–" if value is None else f"{value:.2g}" if value >= 1e-4 else "<0.0001"
