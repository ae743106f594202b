"""The folder that `wuglab idiom-corpus` writes, and `wuglab add-tokens` reads and rewrites."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from wuglab.data.dataset_folder import DATA, write_split
from wuglab.data.hub import local_folder
from wuglab.data.tables import read_table
from wuglab.errors import require

COUNTS = "idioms.csv"
SCHEMA = pa.schema({"text": pa.string(), "spans": pa.list_(pa.list_(pa.int32())), "idioms": pa.list_(pa.string())})

Sentence = tuple[str, Sequence[tuple[str, int, int]]]  # With each idiom, its start and its end.


def write_sentences(folder: Path, sentences: Sequence[Sentence]) -> None:
    columns = {
        "text": [text for text, _ in sentences],
        "spans": [[hit[1:] for hit in hits] for _, hits in sentences],
        "idioms": [[hit[0] for hit in hits] for _, hits in sentences],
    }
    write_split(folder, "train", SCHEMA, [pa.table(columns, SCHEMA)])


def _own_file(name: str, file: str) -> Path:
    path = local_folder(name) / file
    require(path.is_file(), f"{name}: is no output of `wuglab idiom-corpus`. Run that on your text first.")
    return path


def read_hits(name: str) -> dict[str, int]:
    return {row.text("idiom"): int(row.text("hits")) for row in read_table(_own_file(name, COUNTS), ["idiom", "hits"])}


def read_sentences(name: str) -> list[Sentence]:
    _own_file(name, COUNTS)
    rows = (row.cells for row in read_table(_own_file(name, f"{DATA}/train.parquet"), ()))
    return [(own["text"], [(i, *span) for i, span in zip(own["idioms"], own["spans"], strict=True)]) for own in rows]
