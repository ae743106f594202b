"""Adversarial triples: an anchor, a paraphrase of it, and an adversary that keeps its words but not its meaning."""

from pathlib import Path
from typing import NamedTuple

from wuglab.data.lines import with_plain_spaces
from wuglab.data.loose_tables import first_cells, headerless_rows, named_rows, number_in
from wuglab.data.sentence_pairs import STUDY_METRICS
from wuglab.errors import require


class Triple(NamedTuple):
    anchor: str
    paraphrase: str
    adversary: str


Scores = dict[str, list[float | None]]  # By metric: each triple's paraphrase, and then its adversary.


def read_triples(path: Path, encoding: str) -> tuple[list[Triple], Scores]:
    """With the scores that the file has. Without a header it has two rows for each triple, as in the study."""
    if (rows := named_rows(path, [[name] for name in Triple._fields], encoding)) is not None:
        require(rows, f"{path}: holds no triples. Check the file.")
        return [_triple(*map(row.text, Triple._fields)) for row in rows], {}
    metrics = STUDY_METRICS.split() if len(first_cells(path, encoding)) > 3 else []
    rows = list(headerless_rows(path, ["label", "anchor", "other", *metrics], encoding))
    require(rows, f"{path}: holds no triples. Check the file.")
    triples, scores = [], Scores({name: [] for name in metrics})
    for both in zip(rows[::2], rows[1::2], strict=False):
        adversary, paraphrase = sorted(both, key=lambda row: row.text("label", True))
        sound = [row.text("label", True) for row in (adversary, paraphrase)] == ["0", "1"]
        require(
            sound and adversary.text("anchor") == paraphrase.text("anchor"),
            f"{both[0].place}: this row and the next are no triple, with one anchor and the labels 0 and 1. "
            "For a table of your own, add a header with anchor, paraphrase and adversary.",
        )
        triples.append(_triple(paraphrase.text("anchor"), paraphrase.text("other"), adversary.text("other")))
        for name, values in scores.items():
            values += [number_in(paraphrase, name), number_in(adversary, name)]
    require(len(rows) % 2 == 0, f"{rows[-1].place}: an odd row is left over. Give two rows a triple, or a header.")
    return triples, scores


def _triple(*texts: str) -> Triple:
    return Triple(*map(with_plain_spaces, texts))
