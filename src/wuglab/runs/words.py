"""Training measured in words seen, as in the BabyLM challenge: a budget, and milestones on the way to it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState

from wuglab.engine.batches import StepBatches
from wuglab.errors import require
from wuglab.methods.mlm.languages import LanguageRows
from wuglab.methods.mlm.rows import StoredRows, StreamedRows
from wuglab.options import option, require_at_least, short_count, whole_number
from wuglab.results.record import Score
from wuglab.runs.run import Run

MILESTONES = "milestones"
MAX_COUNTED_STEPS = 2_000_000  # Counting ahead for more would delay the start by minutes.
MAX_BUDGET_STEPS = 50_000_000


@dataclass
class WordBudget:
    """Words seen"""

    max_words_seen: int | None = option(
        None,
        "Train on this many words, repeats included, such as 100M. Replaces --num_train_epochs.",
        type=whole_number,
    )
    milestone_words: int | None = option(
        None, "With 1M: save, validate and probe at 1M, 2M ... 10M words, and then at every 10M.", type=whole_number
    )

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_words_seen", "milestone_words")


@dataclass
class WordSchedule:
    """The order of the rows is known beforehand, so the words seen after each step are too."""

    seen: list[int] = field(default_factory=list)  # By step, from 0. Empty for a stream.
    milestones: dict[int, int] = field(default_factory=dict)  # The last step that stays within each.
    budget: int | None = None

    def label(self, scores: list[Score]) -> None:
        """Runs with other seeds reach a milestone at other steps, so their curves are joined by the milestone."""
        marks = {step: words for words, step in sorted(self.milestones.items(), reverse=True)}
        marks |= {len(self.seen) - 1: self.budget} if self.budget else {}
        for row in scores:
            if row.get("step", len(self.seen)) < len(self.seen):
                row["words_seen"] = self.seen[row["step"]]
                if row["step"] in marks:
                    row["milestone"] = marks[row["step"]]


def schedule_words(
    budget: WordBudget, rows: StoredRows | StreamedRows | LanguageRows, batches: StepBatches
) -> WordSchedule:
    """Also shortens or lengthens `batches` to the budget."""
    limit, unit = budget.max_words_seen, budget.milestone_words
    if isinstance(rows, StreamedRows) or rows.size is None:
        require(not (limit or unit), "Words are counted ahead of training, which a stream forbids. Drop --streaming.")
        return WordSchedule()
    if batches.max_steps > MAX_COUNTED_STEPS and not (limit or unit):
        return WordSchedule()
    steps_wanted = (
        (limit or 0) * batches.epoch_steps // max(1, rows.counts["words"] * rows.size // rows.counts["inputs"])
    )
    counted = min(steps_wanted, batches.args.max_steps) if batches.args.max_steps > 0 else steps_wanted
    require(counted <= MAX_BUDGET_STEPS, f"--max_words_seen {limit} takes over {MAX_BUDGET_STEPS:,} steps. Lower it.")
    totals = _running_totals(rows, batches)
    if batches.args.max_steps > 0 or not limit:
        totals = islice(totals, batches.max_steps)
    seen = [0, *takewhile(lambda words: not limit or words <= limit, totals)]
    require(len(seen) > 1, f"--max_words_seen {limit} is less than one batch. Raise it.")
    ends_at_budget = bool(limit) and len(seen) - 1 != batches.args.max_steps
    if ends_at_budget:
        batches.max_steps = batches.args.max_steps = len(seen) - 1
    end = limit if limit and ends_at_budget else seen[-1]
    marks = [*range(unit, min(10 * unit, end + 1), unit), *range(10 * unit, end + 1, 10 * unit)] if unit else []
    steps = {words: bisect_right(seen, words) - 1 for words in marks}
    require(all(steps.values()), f"--milestone_words {unit} is less than one batch. Raise it.")
    return WordSchedule(seen, steps, limit if ends_at_budget else None)


def _running_totals(rows: StoredRows | LanguageRows, batches: StepBatches) -> Iterator[int]:
    total = epoch = 0
    while True:
        words = rows.words(epoch)
        for _ in range(batches.epoch_steps):
            total += sum(islice(words, batches.size))
            yield total
        epoch += 1


class MilestoneCallback(TrainerCallback):
    """Keeps the model of each milestone. Unlike checkpoints they hold no optimiser state, and are never rotated out."""

    def __init__(self, schedule: WordSchedule, run: Run, parts: tuple[Any, ...], validates: bool) -> None:
        self.schedule, self.run, self.parts, self.validates = schedule, run, parts, validates

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **unused: Any) -> None:
        for words, step in self.schedule.milestones.items():
            if step == state.global_step:
                self.run.save_pretrained(*self.parts, subfolder=f"{MILESTONES}/{short_count(words)}")
                control.should_log = True
                control.should_evaluate |= self.validates
