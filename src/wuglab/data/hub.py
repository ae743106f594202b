"""Reading from the Hugging Face Hub."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import huggingface_hub

from wuglab.data.files import visible_files
from wuglab.data.provenance import REVISIONS, note_snapshot
from wuglab.errors import InputError, first_line, require

HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


@contextmanager
def loading(name: str, what: str) -> Iterator[None]:
    """Turn a library's failure to load a folder or Hub id into one message."""
    local = Path(name).exists()
    require(local or HUB_ID.fullmatch(name), f"{name}: no such file or folder, and not a Hub id. Check the path.")
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The loaders raise a dozen unrelated types for a missing or damaged input.
        cause = f"not loadable as a {what}" if local else f"no such path, and no {what} to be had from the Hub"
        mend = "Check its files." if local else "Check the name, your connection and your access."
        raise InputError(f"{name}: {cause} ({first_line(error)}). {mend}") from error


def dataset_folder(name: str, revision: str | None, subfolders: Sequence[str] | None = None) -> Path:
    """The files of a Hub dataset, in the local cache."""
    patterns = [f"{subfolder}/*" for subfolder in subfolders] if subfolders else None
    with loading(name, "dataset"):
        folder = huggingface_hub.snapshot_download(
            name, repo_type="dataset", revision=revision, allow_patterns=patterns
        )
    return note_snapshot(name, folder)


def local_folder(name: str, revision: str | None = None) -> Path:
    """A folder, or the files of a Hub dataset."""
    path = Path(name).expanduser()
    return path if path.exists() else dataset_folder(name, revision)


def note_streamed(name: str, revision: str | None) -> None:
    """A stream leaves nothing in the cache that would tell its commit."""
    if name not in REVISIONS and not Path(name).exists() and not huggingface_hub.is_offline_mode():
        with loading(name, "dataset"):
            REVISIONS[name] = str(huggingface_hub.dataset_info(name, revision=revision).sha)


def require_model(name: str, revision: str | None = None) -> None:
    """Quickly, and without torch."""
    with loading(name, "model"):
        if not Path(name).exists():
            huggingface_hub.hf_hub_download(name, "config.json", revision=revision)


def note_model(name: str, revision: str | None) -> None:
    for file in () if Path(name).exists() else ("tokenizer.json", "config.json"):
        note_snapshot(name, str(huggingface_hub.try_to_load_from_cache(name, file, revision=revision)))


def dataset_listing(name: str, revision: str | None) -> list[str]:
    """The names of a Hub dataset's files. Offline, those that have been fetched before."""
    if huggingface_hub.is_offline_mode():
        folder = dataset_folder(name, revision)
        return [path.relative_to(folder).as_posix() for path in visible_files(folder)]
    with loading(name, "dataset"):
        return huggingface_hub.list_repo_files(name, repo_type="dataset", revision=revision)


def dataset_file(name: str, file: str, revision: str | None) -> Path:
    with loading(name, "dataset"):
        return note_snapshot(name, huggingface_hub.hf_hub_download(name, file, repo_type="dataset", revision=revision))


def remote_file(name: str, file: str, revision: str | None) -> IO[bytes]:
    """Its parts are fetched as they are read, and not stored."""
    note_streamed(name, revision)
    with loading(name, "dataset"):
        return huggingface_hub.HfFileSystem().open(f"datasets/{name}/{file}", revision=revision)
