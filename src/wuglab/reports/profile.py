"""A profile's page, and its section for a model card."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from wuglab.reports.figures import dots
from wuglab.reports.parts import Plot, Section, Study, Table, interval, number, p_value, spread
from wuglab.reports.sections.probes import probes
from wuglab.reports.tables import as_markdown, markdown_text
from wuglab.results.folders import Condition
from wuglab.results.record import ALL, Score

METRICS = {"accuracy": "accuracy", "uuas": "UUAS", "f1": "F1"}
SYNTHETIC = "The data is synthetic. These figures show that the profile runs, and say little about a model."
EXPLANATIONS = {
    "zorro": "How often the grammatical sentence of a pair is the likelier, in a child's vocabulary.",
    "blimp": "The same with an adult's vocabulary, and harder phenomena.",
    "syntax": "The share of dependency edges that a probe finds. It is trained, and its layer chosen, on English.",
    "facts": "How often the model fills in a fact's object. Facts that its tokenizer cannot spell are left out.",
    "transfer": "Span F1 on named entities, after fine-tuning on English alone.",
}
INTERVALS = (
    "In percent, with 95% bootstrap intervals over the items. They leave out chance in training, which ran once."
)


class Profile:
    """`titles` has the parts' own, `scores` what they gave, and `skipped` each other part, model and reason."""

    def __init__(
        self, titles: Mapping[str, str], scores: Sequence[Score], skipped: Sequence[Sequence[str]], note: str
    ) -> None:
        self.titles, self.note = titles, note
        self.figures = [row for row in scores if "first" not in row]
        self.differences = [row for row in scores if "first" in row]
        self.models = list(dict.fromkeys(row["model"] for row in self.figures if "model" in row))
        self.parts = list(dict.fromkeys(row["part"] for row in self.figures))
        lines = [[titles.get(part, part), *rest] for part, *rest in skipped]
        self.skipped = Table("Skipped", ["part", "model", "why"], lines, text_columns=3)

    def overview(self, models: Sequence[str] | None = None) -> Table:
        rows = [row for row in self.figures if row["set"] == ALL]
        lines = [
            [self.titles[part], METRICS[own[0]["metric"]], *self._cells(own, models or self.models), f"{own[0]['n']:,}"]
            for part in self.parts
            if (own := [row for row in rows if row["part"] == part])
        ]
        header = ["part", "metric", *(models or self.models), "baseline", "items"]
        return Table("Means over paradigms or languages", header, lines, INTERVALS, rows, text_columns=2)

    def tests(self) -> Table:
        lines = [
            [
                self.titles[row["part"]],
                row["first"],
                row["second"],
                _verdict(row),
                number(row["value"], row["metric"], "+"),
                interval(row, "+"),
                p_value(row["p_bootstrap_adjusted"]),
            ]
            for row in self.differences
        ]
        note = "Second minus first, by a paired bootstrap. Better means p < 0.05 after Holm's correction."
        header = ["part", "first", "second", "better", "difference", "95% interval", "p"]
        return Table("Paired tests", header, lines, note, self.differences, text_columns=4)

    def sections(self, finished: Mapping[str, list[Condition]]) -> list[Section]:
        series = {
            model: {
                self.titles[row["part"]]: spread(row)
                for row in self.figures
                if (row.get("model"), row["set"]) == (model, ALL) and row["value"] is not None
            }
            for model in self.models
        }
        drawing = Plot(
            "The means, drawn", partial(dots, series, {name: at for at, name in enumerate(series)}, "score (%)")
        )
        tables = [table for table in (self.skipped, self.tests()) if table.rows]
        sections = [Section("Overview", [self.overview(), *tables, drawing], self.note)]
        for part in self.parts:
            sections.append(Section(self.titles[part], [self._by_set(part)], EXPLANATIONS[part]))
            if part == "syntax":
                curves = probes(Study(finished[part], 0.95, None, examples=0)).parts[:1]
                sections[-1].parts.extend(replace(own, note="") for own in curves if isinstance(own, Plot))
        return sections

    def card(self) -> str:
        """A section for each model."""
        texts = (
            f"## wuglab profile of {markdown_text(model)}\n\n{self.note} {INTERVALS}\n\n"
            f"{as_markdown(self.overview([model]))}\n"
            for model in self.models
        )
        return "\n".join(texts)

    def _by_set(self, part: str) -> Table:
        rows = [row for row in self.figures if row["part"] == part]
        names = dict.fromkeys(row["set"] for row in rows if "model" in row and row["set"] != ALL) or {ALL: None}
        lines = [
            [name, *self._cells([row for row in rows if row["set"] == name], self.models, False)] for name in names
        ]
        layers = dict.fromkeys(f"{row['model']}: layer {row['layer']}." for row in rows if "layer" in row)
        unit = "paradigm" if part in ("zorro", "blimp") else "language"
        header = [unit, *self.models, "baseline"][: None if any(line[-1] != "–" for line in lines) else -1]
        return Table(
            f"{self.titles[part]}, by {unit}", header, [line[: len(header)] for line in lines], " ".join(layers), rows
        )

    def _cells(self, rows: Sequence[Score], models: Sequence[str], names_baseline: bool = True) -> list[str]:
        by_model = {row.get("model"): row for row in rows}
        cells = [_with_interval(by_model.get(model)) for model in models]
        if not (baseline := by_model.get(None)):
            return [*cells, "–"]
        return [*cells, number(baseline["value"], baseline["metric"]) + f", {baseline['baseline']}" * names_baseline]


def _with_interval(row: Score | None) -> str:
    if row is None or row["value"] is None:
        return "–"
    # A bootstrap of items that all agree has no width, which would claim a certainty.
    return number(row["value"], row["metric"]) + ("" if row["low"] == row["high"] else f" ({interval(row)})")


def _verdict(row: Score) -> str:
    p = row["p_bootstrap_adjusted"]
    return "no clear difference" if p is None or p >= 0.05 else row["second" if row["value"] > 0 else "first"]
