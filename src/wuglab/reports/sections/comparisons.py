"""The output of `wuglab compare`."""

from wuglab.reports.parts import Section, Study, Table, interval, number, p_value
from wuglab.results.record import Score

TESTS = {
    "p_bootstrap_adjusted": "p, bootstrap",
    "p_mcnemar_adjusted": "p, McNemar",
    "p_wilcoxon_adjusted": "p, Wilcoxon",
}
HEADER = ["set", "first", "second", "method", "first's", "second's", "difference", "interval", *TESTS.values()]


def comparisons(study: Study) -> Section:
    section = Section("Comparisons")
    for entry in study.of("compare"):
        for run in entry.condition.runs:
            confidence, correction = 100 * run.settings["confidence"], run.settings["correction"]
            note = f"Second minus first, with a {confidence:g}% bootstrap interval. Correction of p: {correction}."
            for level, title in (("overall", entry.name), ("set", f"{entry.name}, by set")):
                if rows := [row for row in run.scores if row["level"] == level]:
                    section.parts.append(Table(title, HEADER, list(map(_cells, rows)), note, rows, text_columns=4))
    return section


def _cells(row: Score) -> list[str]:
    metric = row["metric"]
    return [
        *(str(row[key] or "") for key in ("set", "first", "second", "method")),
        *(number(row[key], metric) for key in ("first_value", "second_value")),
        number(row["value"], metric, "+"),
        interval(row, "+"),
        *(p_value(row[test]) for test in TESTS),
    ]
