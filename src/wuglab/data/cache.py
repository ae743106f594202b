"""Prepared data on disk, keyed on content and settings."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock
from huggingface_hub import cached_assets_path

# Raise it when a change alters what an entry would hold, so that older entries are passed over.
FORMAT = 2


def digest(key: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(key, sort_keys=True).encode())


def cache_entry(kind: str, key: Any) -> Path:
    return cached_assets_path("wuglab", namespace=kind, subfolder=f"v{FORMAT}") / digest(key)


def cached_folder(kind: str, key: Any, build: Callable[[Path], None]) -> Path:
    """The entry for `key`. One process builds it while the others wait, and a killed build leaves no entry."""
    entry = cache_entry(kind, key)
    with FileLock(entry.with_suffix(".lock")):
        if not entry.exists():
            partial = entry.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                build(partial)
                partial.rename(entry)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return entry
