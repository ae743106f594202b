"""Tables of probes' scores, for the terminal and the report."""

from collections.abc import Sequence

from wuglab.reports.parts import Table, with_deviation, with_unit
from wuglab.reports.tables import as_text
from wuglab.results.record import ALL, Score

PROBE_COMMANDS = ("structural-probe", "label-probe", "syntax-map")
KEYS = ("run", "method", "source", "layer", "rank", "split", "set")
HEADLINES = ("uuas", "dspr", "uas", "las", "root_accuracy", "nspr", "accuracy", "selectivity", "compression")
METRICS = (*HEADLINES, "majority_baseline", "control_accuracy", "codelength")


def probe_table(title: str, scores: Sequence[Score], metrics: Sequence[str] = METRICS) -> Table:
    """A line for each probe and set. The mean of one set is left out."""
    lines: dict[tuple, dict[str, Score]] = {}
    for row in (row for row in scores if row["metric"] in metrics):
        lines.setdefault(tuple(row.get(key) for key in KEYS), {})[row["metric"]] = row
    sets = {key[:-1]: {other[-1] for other in lines if other[:-1] == key[:-1]} for key in lines if key[-1] == ALL}
    lines = {key: own for key, own in lines.items() if key[-1] != ALL or len(sets[key[:-1]]) != 2}
    keys = [at for at in range(len(KEYS)) if any(key[at] is not None for key in lines)]
    shown = [metric for metric in metrics if any(metric in own for own in lines.values())]
    rows = [
        [
            *("" if key[at] is None else str(key[at]) for at in keys),
            *(with_deviation(own.get(metric)) for metric in shown),
        ]
        for key, own in lines.items()
    ]
    records = [row for own in lines.values() for row in own.values()]
    note = "Over several seeds: the mean ± the standard deviation."
    return Table(title, [*(KEYS[at] for at in keys), *map(with_unit, shown)], rows, note, records, len(keys))


def probe_summary(scores: Sequence[Score]) -> str:
    table = probe_table("", scores)
    return as_text(table) if table.rows else ""
