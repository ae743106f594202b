"""The README.md of a dataset, which also tells `datasets` where each config's files are."""

import re
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from huggingface_hub import DatasetCard, DatasetCardData

from wuglab.data.cache import digest
from wuglab.data.dataset_folder import CARD, FORMAT, config_files
from wuglab.data.files import SPLITS, content_digest
from wuglab.reports.parts import Table
from wuglab.reports.tables import as_markdown

LANGUAGE_CODE = re.compile(r"([a-z]{2,3})([-_].+)?")


def write_dataset_card(folder: Path, description: str, only_config: str | None = None, **metadata: Any) -> None:
    """`description` is Markdown, and `metadata` goes into the header. `only_config` names a single one."""
    files = {only_config or name: own for name, own in config_files(folder).items()}
    default = next((name for name in files if name.partition("-")[0] == "en"), next(iter(files)))
    configs = [
        {
            "config_name": name,
            **({"default": True} if name == default else {}),
            # `datasets` caches a local folder by its name and card, so the card has to change with the data.
            "description": f"Content {digest([content_digest(file) for file in own])}",
            "data_files": [{"split": split, "path": _pattern(own, split, folder)} for split in _by_split(own)],
        }
        for name, own in files.items()
    ]
    languages = sorted({code[1] for name in files if (code := LANGUAGE_CODE.fullmatch(name))})
    header = DatasetCardData(language=languages or None, wuglab_format=FORMAT, configs=configs, **metadata)
    rows = []
    for name, own in files.items():
        sizes = {
            split: sum(pq.read_metadata(file).num_rows for file in shards) for split, shards in _by_split(own).items()
        }
        rows.append([name, *(f"{sizes[split]:,}" if split in sizes else "" for split in SPLITS)])
    table = Table("Rows", ["config", *SPLITS], rows)
    columns = ", ".join(f"`{name}`" for name in pq.read_schema(files[default][0]).names)
    text = f"---\n{header.to_yaml()}\n---\n\n{description}\n\nColumns: {columns}.\n\n{as_markdown(table)}\n"
    DatasetCard(text).save(folder / CARD)


def _by_split(files: list[Path]) -> dict[str, list[Path]]:
    return {split: shards for split in SPLITS if (shards := [file for file in files if file.name.startswith(split)])}


def _pattern(files: list[Path], split: str, folder: Path) -> str:
    return (files[0].parent / f"{split}*.parquet").relative_to(folder).as_posix()
