"""Turn result folders into one offline HTML page, with figures and tables for a paper.

    wuglab report --runs SWEEP ROBERTA_RUN COMPARISON --output_dir OUT

It writes OUT/report.html, OUT/figures (PNG and PDF) and OUT/tables (CSV, Markdown and LaTeX).
"""

from dataclasses import dataclass
from typing import Literal

from wuglab.options import option, require_at_least, require_confidence
from wuglab.reports.page import FIGURES, PAGE, TABLES, build_sections, write_report
from wuglab.reports.parts import Study
from wuglab.results.folders import load_conditions
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import ResultArguments
from wuglab.runs.run import start_run


@dataclass
class ReportArguments:
    """Report"""

    title: str = option("wuglab report", "Of the page.")
    confidence: float = option(0.95, "Of the intervals over seeds. BabyBERTa's paper used 0.9.")
    x_axis: Literal["step", "words_seen"] | None = option(None, "Unset: words seen if a run has a budget of words.")
    examples: int = option(10, "Hardest pairs to show of each run. With 0 the report holds none of your sentences.")

    def __post_init__(self) -> None:
        require_confidence(self)
        require_at_least(0, self, "examples")


def main() -> None:
    inputs, args = parse_arguments(__doc__, ResultArguments, ReportArguments)

    with start_run(inputs, args, writes=[PAGE, FIGURES, TABLES]) as run:
        conditions = load_conditions(inputs.folders(), inputs.names)
        study = Study(conditions, args.confidence, args.x_axis, args.examples)
        sections = build_sections(study)

        run.results.counts.update(write_report(sections, args.title, run.destination, run.settings["num_threads"]))
        run.results.counts.update(
            runs=sum(len(own.runs) for own in conditions),
            unfinished_runs_left_out=sum(own.unfinished for own in conditions),
        )
        run.summary = f"Open {run.output_dir / PAGE}"


if __name__ == "__main__":
    main()
