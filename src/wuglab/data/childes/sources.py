"""From the files, folders and zips that a user names to single transcripts and tables."""

import io
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import xxhash

from wuglab.data.childes.chat import read_chat
from wuglab.data.childes.database import AgeUnit, read_database
from wuglab.data.childes.speech import Transcript
from wuglab.data.files import content_digest, data_files, existing_file, format_suffix, set_names, visible_files
from wuglab.data.lines import numbered_lines, read_lines
from wuglab.data.tables import TABLE_SUFFIXES, is_table
from wuglab.errors import InputError, first_line, require

MAX_TRANSCRIPT_BYTES = 100_000_000


class Source(NamedTuple):
    name: str  # The path below the folder or zip that was named, without suffixes.
    path: Path
    member: str | None = None

    @property
    def place(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    def read(self, encoding: str, age_unit: AgeUnit | None) -> Iterator[Transcript]:
        if self.member:
            content = self._unzipped()
            lines = numbered_lines(self.place, lambda: io.TextIOWrapper(io.BytesIO(content), encoding), encoding)
            yield read_chat(lines, self.name, self.place)
        elif is_table(self.path):
            yield from read_database(self.path, encoding, age_unit)
        else:
            yield read_chat(_bounded(read_lines(self.path, encoding), self.place), self.name, self.place)

    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(self._unzipped()) if self.member else content_digest(self.path)

    def _unzipped(self) -> bytes:
        archive = _archive(self.path)
        _require_size(archive.getinfo(str(self.member)).file_size, self.place)
        try:
            return archive.read(str(self.member))
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise InputError(f"{self.place}: cannot be unpacked ({first_line(error)}). Check the zip.") from error


def find_sources(inputs: Sequence[str], counts: Counter[str]) -> list[Source]:
    """Each with a name of its own. A copy of an earlier file is left out, as it could land in the other split."""
    distinct: dict[str, Source] = {}
    for name in inputs:
        for source in _sources(Path(name).expanduser()):
            counts["duplicate_files_dropped"] += distinct.setdefault(source.digest(), source) is not source
    uses: Counter[str] = Counter()
    sources = []
    for source in distinct.values():
        uses[source.name] += 1
        sources.append(source._replace(name=f"{source.name}#{uses[source.name]}") if uses[source.name] > 1 else source)
    return sources


def _sources(path: Path) -> Iterator[Source]:
    root, files = path.parent, [path]
    if path.is_dir():
        # Tables that lie beside transcripts describe them.
        has_chat = any(format_suffix(file) in (".cha", ".zip") for file in visible_files(path))
        suffixes = (".cha", ".zip") if has_chat else (".cha", ".zip", *TABLE_SUFFIXES)
        root, files = path, data_files(path, suffixes, prefer_data_folder=False)
    for file in files:
        if format_suffix(existing_file(file)) != ".zip":
            yield Source((file.parent.relative_to(root) / set_names([file])[0]).as_posix(), file)
            continue
        members = [PurePosixPath(name) for name in sorted(_archive(file).namelist())]
        chats = [name for name in members if name.suffix.lower() == ".cha" and not name.name.startswith(".")]
        require(chats, f"{file}: holds no .cha file. Name a zip of CHAT transcripts.")
        yield from (Source(str(name.with_suffix("")), file, str(name)) for name in chats)


def _archive(path: Path) -> zipfile.ZipFile:
    return _opened(
        path.absolute(), path.stat().st_mtime_ns, os.getpid()
    )  # Forked workers must not share a place in it.


@lru_cache(maxsize=1)  # Opening reads the whole table of contents.
def _opened(path: Path, version: int, process: int) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: not a zip file. It may be a login page: download it again.") from error


def _require_size(size: int, place: str) -> None:
    if size > MAX_TRANSCRIPT_BYTES:
        raise InputError(f"{place}: over {MAX_TRANSCRIPT_BYTES // 10**6} MB. Give each transcript a file of its own.")


def _bounded(lines: Iterator[tuple[int, str]], place: str) -> Iterator[tuple[int, str]]:
    size = 0
    for number, line in lines:
        _require_size(size := size + len(line), place)
        yield number, line
