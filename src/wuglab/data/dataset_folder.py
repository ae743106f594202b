"""Folders of Parquet files that `datasets.load_dataset` and the commands read."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from wuglab.data.cache import digest
from wuglab.data.files import content_digest

FORMAT = 1
ROW_GROUP = 50_000
DATA, CARD = "data", "README.md"


def write_split(folder: Path, split: str, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    (folder / DATA).mkdir(exist_ok=True)
    with pq.ParquetWriter(folder / DATA / f"{split}.parquet", schema, compression="zstd") as writer:
        waiting, rows = [], 0
        for table in tables:
            waiting.append(table)
            if (rows := rows + len(table)) >= ROW_GROUP:
                writer.write_table(pa.concat_tables(waiting))
                waiting, rows = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def write_card(folder: Path, description: str) -> None:
    files = sorted((folder / DATA).glob("*.parquet"))
    config = {
        "config_name": "default",
        "default": True,
        # `datasets` caches a local folder by its name and card, so the card has to change with the data.
        "description": f"Content {digest([content_digest(file) for file in files])}",
        "data_files": [{"split": file.stem, "path": f"{DATA}/{file.name}"} for file in files],
    }
    header = yaml.safe_dump({"wuglab_format": FORMAT, "configs": [config]}, sort_keys=False)
    (folder / CARD).write_text(f"---\n{header}---\n\n{description}\n", encoding="utf-8")
