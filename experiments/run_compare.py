"""Test whether runs or sweeps differ on the items that they all scored.

    wuglab compare --runs RUN_A RUN_B --output_dir OUT
    wuglab compare --runs SWEEP --baseline leave_unmasked_prob=0.1 --output_dir OUT
    wuglab compare --predictions_file TABLE --group_column idiom --output_dir OUT

A difference is the second's score minus the first's.
"""

from dataclasses import dataclass
from itertools import combinations

from tabulate import tabulate

from wuglab.errors import did_you_mean, require
from wuglab.options import option
from wuglab.results.folders import Condition, load_conditions
from wuglab.results.items import METRICS, line_up, matched_methods
from wuglab.results.record import Score
from wuglab.results.significance import TESTS, TestSettings, compare, correct
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import ResultArguments
from wuglab.runs.prediction_tables import PredictionTable
from wuglab.runs.run import start_run

TABLE = "comparison.csv"
ITEM_TESTS = ("only_first_right", "only_second_right", "p_mcnemar_items", "shift_w", "p_shift")


@dataclass
class CompareArguments:
    """What to compare"""

    baseline: str | None = option(None, "The name of one to hold all others against. Unset: every pair.")
    methods: list[str] | None = option(None, "Scoring methods. Unset: those that both sides have.")
    metric: str | None = option(None, "Unset: the first of these that the runs have.", choices=list(METRICS))
    stage: str | None = option(None, "Of a sweep. Unset: the last with predictions, and others of its command.")


def with_predictions(conditions: list[Condition], stage: str | None) -> list[Condition]:
    scored = [own for own in conditions if all(run.has_predictions for run in own.runs)]
    stages = list(dict.fromkeys(own.stage for own in scored if own.stage))
    require(not stage or stage in stages, f"--stage {stage}: the stages with predictions are {stages}.")
    for own in conditions:
        has_items = any(other.name == own.name for other in scored) or (own.stage and stages)
        require(has_items, f"{own.runs[0].folder}: has no predictions. Score it first, as `wuglab minimal-pairs` does.")
    if stage:
        return [own for own in scored if own.stage in (None, stage)]
    commands = {own.sweep: own.runs[0].command for own in scored}
    return list(
        {own.name: own for own in scored if not own.sweep or own.runs[0].command == commands[own.sweep]}.values()
    )


def table(rows: list[Score], settings: TestSettings) -> str:
    def interval(row: Score) -> str:
        return "-" if row["low"] is None else f"{row['low']:+.4f} to {row['high']:+.4f}"

    cells = [
        [
            *(row[key] for key in ("first", "second", "method", "first_value", "second_value", "value")),
            interval(row),
            *(row[f"{test}_adjusted"] for test in TESTS),
        ]
        for row in rows
        if row["level"] == "overall"
    ]
    header = ["first", "second", "method", "first's", "second's", "difference", f"{settings.confidence:.0%} interval"]
    formats = ("", "", "", ".4f", ".4f", "+.4f", "", ".2g", ".2g", ".2g")
    text = tabulate(cells, [*header, *TESTS], floatfmt=formats, missingval="-", disable_numparse=[0, 1, 2])
    by_item = [row for row in rows if row["level"] == "overall" and ITEM_TESTS[0] in row]
    if by_item:
        keys, formats_by_item = ["first", "second", *ITEM_TESTS], ("", "", "", "", ".2g", ".1f", ".5g")
        lines = tabulate(
            [[row[key] for key in keys] for row in by_item], keys, floatfmt=formats_by_item, missingval="-"
        )
        text += f"\n\nItem by item, uncorrected. A shift of the probabilities does not show which is better.\n{lines}"
    metric = rows[0]["metric"].removesuffix("_difference")
    return f"{text}\n\nMetric: {metric}. Correction of the p-values: {settings.correction}. {TABLE} has each set's row."


def main() -> None:
    groups = parse_arguments(__doc__, ResultArguments, CompareArguments, PredictionTable, TestSettings)
    inputs, args, given, settings = groups

    with start_run(*groups, writes=[TABLE]) as run:
        require(not (inputs.runs and given.predictions_file), "Give --runs or --predictions_file, not both.")
        conditions = given.conditions() or with_predictions(load_conditions(inputs.folders(), inputs.names), args.stage)
        names = [own.name for own in conditions]
        require(len(names) > 1, "A comparison needs two runs or settings. Name more with --runs.")
        pairs = list(combinations(range(len(names)), 2))
        if args.baseline:
            hint = did_you_mean(args.baseline, names) or f" The names are {', '.join(names)}."
            require(args.baseline in names, f"--baseline {args.baseline}: there is no such result.{hint}")
            pairs = [(names.index(args.baseline), other) for other, name in enumerate(names) if name != args.baseline]

        items, outcomes = line_up(conditions, args.methods, args.metric)
        for first, second in pairs:
            for one, other in matched_methods(outcomes[first], outcomes[second]):
                run.results.scores += compare(items, one, other, settings, inputs.seed)
        correct(run.results.scores, settings.correction)

        run.results.counts.update(
            items=len(items.set_of),
            runs=sum(len(own.runs) for own in conditions),
            unfinished_runs_left_out=sum(own.unfinished for own in conditions),
        )
        run.save_table(TABLE, run.results.scores)
        run.summary = table(run.results.scores, settings)


if __name__ == "__main__":
    main()
