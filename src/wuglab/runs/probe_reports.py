"""The files that `--reports` adds for each probe and set."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import torch

from wuglab.data.treebanks import COLUMNS, DEPREL, FEATS, FORM, UPOS
from wuglab.methods.syntax.metrics import Outcome
from wuglab.methods.syntax.probes import Example, LabelProbe, Probe
from wuglab.methods.syntax.trees import TreeSet
from wuglab.methods.syntax.vectors import Vectors
from wuglab.results.files import write_json_lines
from wuglab.results.tables import write_csv
from wuglab.runs.probes import Job, Result

REPORTS = "reports"
SHOWN_SENTENCES, EXAMPLES_OF_A_CONFUSION = 20, 10
WORD_COLUMNS = ("sentence", "index", "word", "language", "deprel", "upos", "feats", "is_root", "extra")


def write_reports(
    folder: Path, names: Collection[str], jobs: Sequence[Job], results: Sequence[Result], vectors: Vectors | None
) -> None:
    for job, result in zip(jobs, results, strict=True) if names else ():
        for trees, outcome in zip(job.study.tested, result.outcomes, strict=True):
            own = folder / REPORTS / job.name / f"{trees.name.replace('/', '_')}-{trees.split}"
            own.mkdir(parents=True)
            if "tikz" in names and job.shape.task in ("distance", "labelled"):
                _write_tikz(own, trees, outcome)
            if "confusions" in names:
                _write_confusions(own, trees, outcome)
            if result.probe and vectors:
                _write_outputs(own, names, result.probe, trees, vectors)


def _write_tikz(folder: Path, trees: TreeSet, outcome: Outcome) -> None:
    from wuglab.reports.trees import as_tikz

    items = ((tree.words, outcome.items[index]) for index, tree in enumerate(trees.trees[:SHOWN_SENTENCES]))
    text = "\n".join(as_tikz(words, item["gold"], item["predicted"]) for words, item in items)
    (folder / "trees.tikz").write_text(text, encoding="utf-8")


def _write_confusions(folder: Path, trees: TreeSet, outcome: Outcome) -> None:
    found: dict[tuple[str, str], list[dict]] = {}
    for index, tree in enumerate(trees.trees):
        item, words = outcome.items[index], tree.words
        for word, pair in enumerate(zip(item["gold"], item["predicted"], strict=True)):
            if pair[0] and len(own := found.setdefault(pair, [])) < EXAMPLES_OF_A_CONFUSION:
                own.append(
                    {
                        "gold": pair[0],
                        "predicted": pair[1],
                        "word": words[word],
                        "index": word,
                        "sentence": " ".join(words),
                    }
                )
    rows = [row for _, own in sorted(found.items()) for row in own]
    write_csv(folder / "confusions.csv", ["gold", "predicted", "word", "index", "sentence"], rows)


@torch.no_grad()
def _write_outputs(folder: Path, names: Collection[str], probe: Probe, trees: TreeSet, vectors: Vectors) -> None:
    states = vectors.of(trees, probe.shape.layer)

    def output(index: int) -> np.ndarray:
        own = probe([Example((states[index],))]).numpy()
        return own if isinstance(probe, LabelProbe) else own[0]

    if "matrices" in names:
        rows = (
            {"id": tree.number, "tokens": tree.words, "predicted": output(at).astype(float).round(4).tolist()}
            for at, tree in enumerate(trees.trees)
        )
        write_json_lines(folder / "matrices.jsonl", rows)
    if "images" in names and not isinstance(probe, LabelProbe):
        from wuglab.reports.trees import save_example

        gold = trees.gold("depths" if probe.shape.task == "depth" else "distances")
        for index, tree in enumerate(trees.trees[:SHOWN_SENTENCES]):
            save_example(folder / f"sentence-{tree.number}.png", tree.words, gold[index], output(index))
    if "words" in names:
        _write_words(folder, probe, trees, states)


def _write_words(folder: Path, probe: Probe, trees: TreeSet, states: list[np.ndarray]) -> None:
    """A row for each word, in a table and in HDF5. A root's diff is not a number."""
    import h5py

    cells = (
        (
            text,
            at,
            row[FORM],
            trees.name,
            row[DEPREL],
            row[UPOS],
            row[FEATS],
            row[DEPREL - 1] == "0",
            " ".join(row[len(COLUMNS) :]),
        )
        for tree in trees.trees
        for text in [" ".join(tree.words)]
        for at, row in enumerate(tree.rows)
    )
    write_csv(folder / "words.csv", WORD_COLUMNS, (dict(zip(WORD_COLUMNS, own, strict=True)) for own in cells))
    rows = torch.from_numpy(np.concatenate(states))
    with h5py.File(folder / "words.hdf5", "w") as file:
        projected = probe.linear1(rows) if isinstance(probe, LabelProbe) else rows @ probe.get_parameter("proj")
        file["representations"], file["projections"] = rows.numpy(), projected.numpy()
        if isinstance(probe, LabelProbe):
            file["logits"] = probe.linear2(projected).numpy()
        else:
            starts = np.cumsum([0, *map(len, states)])
            heads = np.array(
                [
                    start + head if head >= 0 else -1
                    for start, tree in zip(starts, trees.trees, strict=False)
                    for head in tree.heads
                ]
            )
            file["diffs"] = np.where(heads[:, None] < 0, np.nan, projected.numpy() - projected.numpy()[heads])
