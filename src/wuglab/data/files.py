"""Finding and naming input files."""

import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import xxhash

from wuglab.errors import InputError, require

logger = logging.getLogger(__name__)

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
HIDDEN = (".", "~$")  # Office keeps such a file beside one that is open.
NOT_DATA = ("readme", "license", "licence")
SPLITS = ("train", "validation", "test")
SPLIT_NAMES = {"train": "train", "test": "test", "testb": "test"} | dict.fromkeys(
    ("validation", "valid", "val", "dev", "devel", "eval", "testa"), "validation"
)
SPLIT_VALUES = SPLIT_NAMES | {"training": "train", "development": "validation"}  # In a column.


def existing_file(name: str | Path) -> Path:
    path = Path(name).expanduser()
    require(path.exists(), f"{name}: no such file. Check the path.")
    require(path.is_file(), f"{name}: not a regular file. Name a file, not a folder or a pipe.")
    return path


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def format_suffix(path: Path) -> str:
    """`.jsonl` for `pairs.JSONL.gz`."""
    return uncompressed(path).suffix.lower()


def plain_name(name: str | Path) -> str:
    """What stays the same when a file is compressed, or saved with a suffix in capitals."""
    return str(uncompressed(Path(name))).lower()


def saved_as(path: Path) -> Path | None:
    """The file of this name, compressed or not and in any letter case."""
    if path.is_file():
        return path
    twins = (own for own in sorted(path.parent.glob("*")) if plain_name(own.name) == plain_name(path.name))
    return next(filter(Path.is_file, twins), None)


def each_once(paths: list[Path]) -> list[Path]:
    """A file that was unpacked beside its archive would be read twice."""
    listed = set(paths)
    for path in paths:
        if (plain := uncompressed(path)) != path and plain in listed:
            raise InputError(f"{path} and {plain.name} beside it look like one file twice. Move one out of the folder.")
    return paths


def set_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name without suffixes, after its folder's name where two are equal."""
    stems = [uncompressed(path).stem for path in paths]
    uses = Counter(stems)
    names = [
        stem if uses[stem] == 1 else f"{path.absolute().parent.name}/{stem}"
        for path, stem in zip(paths, stems, strict=True)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            twins = " and ".join(str(path) for path, other in zip(paths, names, strict=True) if other == name)
            raise InputError(f"{twins} would both be the set {name!r}. Rename or remove one.")
    return names


def visible_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not path.name.lower().startswith(NOT_DATA)
        and not any(part.startswith(HIDDEN) for part in path.relative_to(folder).parts)
    ]


def data_files(folder: Path, suffixes: Collection[str], prefer_data_folder: bool = True) -> list[Path]:
    """The files of the given formats in a folder and below. Publishers keep other tables beside a `data` folder."""
    root = folder / "data" if prefer_data_folder and (folder / "data").is_dir() else folder
    visible = visible_files(root)
    files = [path for path in visible if format_suffix(path) in suffixes]
    require(files, f"{root}: holds no {', '.join(suffixes)} file. Check the folder and the format.")
    if others := [path.name for path in visible if format_suffix(path) not in suffixes]:
        logger.warning("%s: passing over %d file(s) with other suffixes, such as %s.", root, len(others), others[0])
    return each_once(files)


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
