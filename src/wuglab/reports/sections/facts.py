"""Fact retrieval: languages by relations, and agreement between languages."""

from functools import partial

from wuglab.reports.facts import language_table
from wuglab.reports.figures import heat_map
from wuglab.reports.parts import Plot, Section, Study, Table, number
from wuglab.results.record import Score

AGREEMENT_NOTE = "Of the facts that two languages share, those whose answers name the same entity, right or wrong."


def facts(study: Study) -> Section:
    section, entries = Section("Facts"), study.of("facts")
    if entries:
        section.parts.append(language_table({entry.name: entry.scores for entry in entries}))
    for entry in entries:
        for method in dict.fromkeys(row["method"] for row in entry.scores):
            rows = [row for row in entry.scores if row["method"] == method and row["value"] is not None]
            section.parts.extend(_parts(f"{entry.name}, {method}", rows))
    return section


def _parts(name: str, rows: list[Score]) -> list[Table | Plot]:
    own = [row for row in rows if (row["level"], row["metric"]) == ("relation", "accuracy")]
    cells = {(row["set"], row["relation"]): row for row in own if row["subset"] == "all"}
    if not cells:
        return []
    languages, relations = (sorted({key[side] for key in cells}) for side in (0, 1))
    lines = [[relation, *(_with_count(cells.get((code, relation))) for code in languages)] for relation in relations]
    title, shares = (
        f"{name}: accuracy (%) by language and relation",
        {key: 100 * row["value"] for key, row in cells.items()},
    )
    parts: list[Table | Plot] = [
        Plot(title, partial(heat_map, shares, "language", "relation")),
        Table(f"{title}, with counts", ["relation", *languages], lines, records=own),
    ]
    if pairs := {(row["set"], row["other"]): 100 * row["value"] for row in rows if row["level"] == "pair"}:
        both_ways = pairs | {key[::-1]: value for key, value in pairs.items()}
        parts.append(
            Plot(f"{name}: same entity (%)", partial(heat_map, both_ways, "language", "language"), AGREEMENT_NOTE)
        )
    return parts


def _with_count(row: Score | None) -> str:
    return f"{number(row['value'], 'accuracy')} (n {row['n']:,})" if row else "–"
