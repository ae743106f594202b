"""Folders of Parquet files that `datasets.load_dataset` and the commands read."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

FORMAT = 1
ROW_GROUP = 50_000
DATA, CARD = "data", "README.md"
DEFAULT_CONFIG = "default"


def write_split(folder: Path, split: str, schema: pa.Schema, tables: Iterable[pa.Table], language: str = "") -> int:
    """Gives the number of rows."""
    (folder / DATA / language).mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(folder / DATA / language / f"{split}.parquet", schema, compression="zstd") as writer:
        waiting, rows, total = [], 0, 0
        for table in tables:
            waiting.append(table)
            total += len(table)
            if (rows := rows + len(table)) >= ROW_GROUP:
                writer.write_table(pa.concat_tables(waiting))
                waiting, rows = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))
    return total


def config_files(folder: Path) -> dict[str, list[Path]]:
    """A config for each language, or one for a dataset that is not divided by language."""
    configs: dict[str, list[Path]] = {}
    for file in sorted((folder / DATA).rglob("*.parquet")):
        configs.setdefault(DEFAULT_CONFIG if file.parent == folder / DATA else file.parent.name, []).append(file)
    return configs
