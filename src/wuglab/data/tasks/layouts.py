"""Which file of a dataset holds which language and split, as told by the paths that publishers use."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from wuglab.data.files import SPLIT_NAMES, SPLITS, format_suffix, plain_name, uncompressed, visible_files
from wuglab.data.hub import dataset_file, dataset_listing
from wuglab.data.tables import JSON_SUFFIXES, TABLE_SUFFIXES
from wuglab.data.tasks.sources import ARCHIVE, Source
from wuglab.errors import InputError, require
from wuglab.results.record import ALL

logger = logging.getLogger(__name__)

SUFFIXES = (".txt", ".conll", ".conllu", ".iob", ".iob2", ".bio", *TABLE_SUFFIXES, *JSON_SUFFIXES)
SPLIT_WORD = re.compile(rf"(?<![^._-])({'|'.join(SPLIT_NAMES)})(?![^._-])", re.IGNORECASE)
FILLER = re.compile(r"\d+-of-\d+|(?<![^._-])(data|gold|\d{4,5})(?![^._-])", re.IGNORECASE)
DATA = re.compile(r"(?<=[._-])data(?![^._-])", re.IGNORECASE)
TREEBANK = re.compile(r"(.+)-u[dp]-(train|dev|test)(-\w+)?")  # A large one comes in parts.
PART = re.compile(r"[\d-]*(of-\d+)?(?=\.parquet$)|(?<=-ud-train)-\w+")
LOCALE = re.compile(r"[a-z]{2}[-_][A-Z]{2}")
# PAN-X.de, japanese_ja, and the English sets of XL-WiC and SuperGLUE.
FOLDER_CODE = re.compile(r"PAN-X\.(.+)|[a-z]{4,}_([a-z]{2})")
OTHER_CODES = {"cz": "cs"}
ENGLISH = ("wic", "wic_english")
# Their main branches hold a loading script, which `datasets` no longer runs.
PARQUET_REVISIONS = {"AmazonScience/massive": "refs/convert/parquet"}


def gold_name(name: str) -> str:
    """WiC and XL-WiC keep some labels in a file beside the data."""
    folder, slash, file = name.rpartition("/")
    return folder + slash + DATA.sub("gold", file)


def same_language(one: str, other: str) -> bool:
    """`de` is `de-DE` too, and the set of a file `test-de`."""
    one, other = (SPLIT_WORD.sub("", name).strip("._-").casefold().replace("_", "-") for name in (one, other))
    one, other = (OTHER_CODES.get(name, name) for name in (one, other))
    return one == other or one == other.partition("-")[0] or other == one.partition("-")[0]


def base_language(name: str) -> str:
    """`en` for `en_ewt` and `en-US`."""
    return re.split("[-_]", name.casefold())[0]


def file_language(path: Path) -> str | None:
    """A two-letter code, if the file or its folder is named with one."""
    language = _read_path(PurePosixPath(path.absolute().parent.name, path.name), SUFFIXES)[1] or ""
    return code if re.fullmatch("[a-z]{2}", code := base_language(language)) else None


class Layout:
    """A folder's or Hub dataset's files. Those on the Hub are fetched when they are asked for."""

    def __init__(
        self,
        name: str,
        subfolder: str | None,
        revision: str | None,
        unnamed_language: str | None,
        suffixes: Sequence[str] = SUFFIXES,
        published: Callable[[list[str], str | None], dict[str, tuple[Sequence[str], str]]] | None = None,
    ) -> None:
        """`published` picks the files that it knows by name, each with its splits and language. No other is used."""
        self.name, folder = name, Path(name).expanduser()
        require(not folder.is_file(), f"{name}: is a file. Give it as --train_file or --test_file.")
        self._fetch: Callable[[str], Path] = folder.joinpath
        if folder.is_dir():
            self._names = {path.relative_to(folder).as_posix() for path in visible_files(folder)}
        else:
            revision = revision or PARQUET_REVISIONS.get(name)
            self._names = set(dataset_listing(name, revision))
            self._fetch = partial(dataset_file, name, revision=revision)
        self._files: dict[str, dict[str, list[str]]] = {split: {} for split in SPLITS}
        by_name = {plain_name(file): file for file in sorted(self._names)}
        golds = {file: by_name.get(plain_name(gold_name(file))) for file in self._names if gold_name(file) != file}
        self._golds = {file: gold for file, gold in golds.items() if gold}
        own = _language([folder.resolve().name]) or name
        if unnamed_language and not re.fullmatch(r"[a-z]{2}([-_][A-Z]{2})?", own):
            own = unnamed_language
        known = published(sorted(self._names), subfolder) if published else {}
        for file, (known_splits, known_language) in known.items():
            for split in known_splits:
                self._files[split][known_language] = [file]
        for file in () if known else sorted(self._names - set(self._golds.values())):
            path = PurePosixPath(file)
            if path.is_relative_to(subfolder or "") or path.is_relative_to(f"data/{subfolder}"):
                splits, language = _read_path(path, suffixes)
                language = language or own
                for split in splits if not language.startswith((f"{ALL}_", ".")) and language != ALL else ():
                    self._files[split].setdefault(language, []).append(file)
        require(
            any(self._files.values()),
            f"{name}: has no files named like train-en.tsv or en/test.txt{f' in {subfolder}' if subfolder else ''}. "
            "Name yours with --train_file and --test_file.",
        )

    def languages(self, split: str) -> list[str]:
        return sorted(self._files[split])

    def find(self, wanted: str, split: str) -> str | None:
        """The dataset's own name for a language."""
        found = [language for language in self._files[split] if same_language(language, wanted)]
        found = [language for language in found if len(language) == len(wanted)] or found
        require(len(found) < 2, f"{self.name}: {wanted} could be {' or '.join(found)}. Name one in full.")
        return found[0] if found else None

    def sources(self, language: str, split: str, encoding: str) -> list[Source]:
        files = self._files[split][language]
        files = [file for file in files if not file.endswith(ARCHIVE)] or files  # It may have been unpacked there.
        depth = min(file.count("/") for file in files)
        for deeper in (file for file in files if file.count("/") > depth):
            logger.info("Passing over %s: a file nearer the top is the %s set of %s.", deeper, split, language)
        files = self._files[split][language] = [file for file in files if file.count("/") == depth]
        if len({re.sub(PART, "", file) for file in files}) > 1:
            raise InputError(
                f"{self.name}: both {files[0]} and {files[1]} could be the {split} set of {language}. "
                "Name the folder of one, or the files themselves."
            )
        for gold in filter(None, map(self._golds.get, files)):
            self._fetch(gold)
        return [Source(self._fetch(file), split, encoding) for file in files]


def _read_path(path: PurePosixPath, suffixes: Sequence[str]) -> tuple[Sequence[str], str | None]:
    """The splits that a file may hold, and its language."""
    if path.name.endswith(ARCHIVE):
        return SPLITS, path.name.removesuffix(ARCHIVE)
    plain = uncompressed(Path(path.name))
    suffix = format_suffix(plain)
    if suffix not in ("", *suffixes) and suffix[1:] not in SPLIT_NAMES:
        if SPLIT_WORD.search(plain.name) and suffix not in SUFFIXES:
            logger.warning("Passing over %s, whose suffix is none of %s.", path, " ".join(suffixes))
        return (), None
    stem = plain.stem if suffix in suffixes else plain.name
    if treebank := TREEBANK.fullmatch(stem):
        if suffix == ".txt":  # Its running text.
            return (), None
        return [SPLIT_NAMES[treebank[2]]], treebank[1]
    folders = [folder for folder in reversed(path.parent.parts) if folder.lower() != "data"]
    words = SPLIT_WORD.findall(stem) or [folder for folder in folders if folder.lower() in SPLIT_NAMES]
    if not words:
        return (SPLITS, stem) if LOCALE.fullmatch(stem) and suffix != ".txt" else ((), None)
    rest = FILLER.sub("", SPLIT_WORD.sub("", stem)).strip("._-")
    return [SPLIT_NAMES[words[0].lower()]], _language([rest, *(own for own in folders if not SPLIT_WORD.search(own))])


def _language(candidates: Iterable[str]) -> str | None:
    """The nearest name that looks like a code, two letters before three, or else the nearest."""
    names = []
    for name in filter(None, candidates):
        code = FOLDER_CODE.fullmatch(name)
        names.append("en" if name.lower() in ENGLISH else code[code.lastindex or 0] if code else name)
    coded = (name for size in (2, 3) for name in names if re.fullmatch(rf"[A-Za-z]{{{size}}}([-_]\w+)*", name))
    language = next(coded, names[0] if names else None)
    return language.lower() if language and language.isupper() else language
