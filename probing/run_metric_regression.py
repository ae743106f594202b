"""Explain each metric as a weighted sum of linguistic factors.

    wuglab metric-regression --scores_file SCORES/scores.csv --output_dir OUT
    wuglab metric-regression --scores_file out_wmt_mono.tsv --layout study-mono --output_dir OUT

All columns are z-scored, so the weights compare (Kaster, Zhao and Eger, 2021).
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from wuglab.data.files import existing_file
from wuglab.data.loose_tables import headerless_rows, is_number, named_rows, number_in
from wuglab.data.sentence_pairs import ROLES, SCORED_COLUMNS, SCORES
from wuglab.data.synthetic_pairs import SCORED, pair_sample
from wuglab.data.tables import Row
from wuglab.errors import require
from wuglab.methods.similarity.regression import ensemble, explain, pearson
from wuglab.methods.similarity.settings import FACTORS
from wuglab.options import option, require_confidence
from wuglab.reports.metrics import metric_table
from wuglab.reports.tables import as_text
from wuglab.results.record import score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.metrics import warn_of_leaks
from wuglab.runs.run import start_run

TABLE = "regression.csv"
NO_METRICS = ("", "id", "sid", "index", "year", "system", "lp", "lex_word", *FACTORS)


@dataclass
class RegressionArguments:
    """Regression"""

    scores_file: str | None = option(None, "A table with a column for each factor and metric, or its run's folder.")
    layout: Literal["study-mono", "study-de", "study-zh"] | None = option(
        None, "Of the study's files without a header."
    )
    factors: list[str] | None = option(None, "Any columns. Unset: those of sem, syn, lex and mor that there are.")
    metrics: list[str] | None = option(None, "Unset: all other columns of numbers.")
    ensembles: list[str] | None = option(None, "Further metrics, each written as a+b: the mean of their z-scores.")
    confidence: float = option(0.95, "Of the intervals.")

    def __post_init__(self) -> None:
        require_confidence(self)

    def rows(self, encoding: str) -> list[Row]:
        require(self.scores_file, "There are no scores. Give --scores_file, or try --sample.")
        path = Path(str(self.scores_file)).expanduser()
        path = existing_file(path / SCORES if path.is_dir() else path)
        if self.layout:
            rows: list[Row] | None = list(headerless_rows(path, SCORED_COLUMNS[self.layout].split(), encoding))
        else:
            rows = named_rows(path, [[name.casefold() for name in self.factors or FACTORS]], encoding)
        require(rows, f"{path}: has no rows under a header that names the factors. Give --factors or --layout.")
        return rows or []


def main() -> None:
    groups = parse_arguments(__doc__, RegressionArguments, OutputArguments, RunArguments)
    args, _, run_args = groups

    with start_run(*groups, writes=[TABLE]) as run:
        if run_args.sample:
            args.scores_file = args.scores_file or pair_sample(SCORED)
        rows = args.rows(run_args.encoding)
        human = next((name for name in ROLES["human"] if rows[0].find(name) is not None), None)
        for row in rows if human and rows[0].find("sem") is None else ():
            row.cells["sem"] = row.find(str(human))
        present = {name.casefold(): name for name in rows[0].cells}
        factors = [name.casefold() for name in args.factors or FACTORS if args.factors or name in present]
        texts = (name for names in ROLES.values() for name in names)
        others = [
            present[name]
            for name in present.keys() - {*NO_METRICS, *texts, *factors, *["fasttext"] * bool(args.layout)}
        ]
        # A column that is mostly numbers is a metric, so that a slip in it is reported and not passed over.
        numeric = {
            name
            for name in others
            if 2 * sum(is_number(row.label(name)) for row in rows) > sum(bool(row.label(name)) for row in rows)
        }
        metrics = args.metrics or [name for name in rows[0].cells if name in numeric]
        require(metrics and factors, f"{args.scores_file}: needs a metric and a factor. Give --metrics and --factors.")
        members = [member for name in args.ensembles or () for member in name.split("+")]
        for name in (*factors, *metrics, *members):
            require(name.casefold() in present, f"{args.scores_file}: has no column {name!r} among {list(present)}.")
        warn_of_leaks(metrics)

        columns = {
            name: np.array([number_in(row, name) for row in rows], float) for name in {*factors, *metrics, *members}
        }
        columns |= {name: ensemble(name, columns) for name in args.ensembles or ()}
        for name in dict.fromkeys([*metrics, *(args.ensembles or ())]):
            found = list(explain(name, columns[name], {own: columns[own] for own in factors}, args.confidence))
            if "sem" in columns:
                found.append(score(name, "test", "pearson", *pearson(columns[name], columns["sem"])))
            run.results.scores += found
            run.results.counts[f"rows_left_out_for_{name}"] = len(rows) - found[0]["n"]

        run.settings.update(factors=factors, metrics=metrics)
        run.save_table(TABLE, run.results.scores, ["set", "metric", "value", "low", "high", "std_error", "t", "p", "n"])
        run.summary = as_text(metric_table(run.results.command, "", run.results.scores))


if __name__ == "__main__":
    main()
