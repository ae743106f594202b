"""Datasets without a usable copy on the Hub, from their publishers' repositories at fixed commits."""

import json
import re
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import URLError
from urllib.request import urlopen

from tqdm.auto import tqdm

from wuglab.data.lines import read_lines
from wuglab.errors import InputError, first_line, require

TIMEOUT_SECONDS = 60
LFS_POINTER = b"version https://git-lfs"


class Download(NamedTuple):
    folder: str
    repository: str
    commit: str
    licence: str
    files: dict[str, str]  # From a pattern of paths in the repository, which must match, to their places here.


def _treebank(code: str, name: str, commit: str, licence: str = "CC BY-SA 4.0") -> Download:
    files = {r"\w+-ud-(train|dev|test)\.conllu": r"\1.conllu"}
    return Download(f"ud/{code}", f"UniversalDependencies/UD_{name}", commit, licence, files)


XFACTR_FILES = (
    *(r"mTRExf/sub/\w+\.jsonl", r"alias/mTRExf/\w+\.txt", r"mTRExf_(?:multi_rel|gender|instanceof)\.txt"),
    *(r"TREx_prompts\.csv", r"mTRExf_unicode_escape\.txt"),
)
DOWNLOADS = [
    Download(
        "zorro",
        "phueb/Zorro",
        "687ba433e91a3815e8204a8fc0cf0577303b1660",
        "MIT",
        {
            r"sentences/babyberta/([\w-]+\.txt)": r"zorro/\1",
            r"data/vocab_words/babyberta\.csv": "word_frequencies.csv",
        },
    ),
    Download(
        "blimp",
        "alexwarstadt/blimp",
        "3e56b06fcabca9b30822fc66435fca6b1aa40bb1",
        "CC BY 4.0",
        {
            r"data/(\w+\.jsonl)": r"data/\1",
        },
    ),
    Download(
        "magpie",
        "hslh/magpie-corpus",
        "7fa677b82b9a772dfa54bbdd0fb414412d73db3b",
        "CC BY 4.0",
        {
            r"MAGPIE_filtered_split_(typebased|random)\.jsonl": r"\1.jsonl",
        },
    ),
    Download(
        "xfactr",
        "jzbjyb/X-FACTR",
        "c1938ec7262ebc34ac0b39daff3f446e103e8a87",
        "none is stated: do not pass it on",
        {f"data/({pattern})": r"\1" for pattern in XFACTR_FILES},
    ),
    _treebank("ar", "Arabic-PUD", "221b22ee7fee802810f247fe176e054e1f4ebe68", "CC BY-SA 3.0"),
    _treebank("cs", "Czech-PUD", "2ba3aa979f98bd1893738de644f8c710204ca64f"),
    _treebank("de", "German-GSD", "621d0e0754b77528834b2ba67e220fdce2133360"),
    _treebank("en", "English-EWT", "d66085c1146283328dd503e6cc8da64d72149131"),
    _treebank("es", "Spanish-AnCora", "ec9b61297f5be543a3e5de96a6e009c949ba3409", "GNU GPL 3.0"),
    _treebank("fa", "Persian-Seraji", "9d4501714aa2c12a23d138db301eecb0ee62369c"),
    _treebank("fi", "Finnish-TDT", "97117935e6ee269ceace84144d752eabbb39f006"),
    _treebank("fr", "French-GSD", "bc5ddff4d8a941f54cf6f2590e9a9d142bca634f"),
    _treebank("id", "Indonesian-GSD", "3095a0c184b533749f875d439f1a942334db1fec"),
    _treebank("lv", "Latvian-LVTB", "c5aba417215c0f9ea7a59d0f0bb16e026f039f03"),
    _treebank("zh", "Chinese-GSD", "bbb6bd67daad80b01a091cd983b90e658f8388e1"),
]
MAGPIE_SPLITS = {"training": "train", "development": "dev", "test": "test"}


def fetch(download: Download, base_url: str, folder: Path) -> list[str]:
    """Fill `folder` from the commit's archive, as it streams. Gives the patterns that no usable file matched."""
    url, absent = f"{base_url.rstrip('/')}/{download.repository}/archive/{download.commit}.tar.gz", list(download.files)
    try:
        for pattern, path in _unpacked(url, download, folder):
            with path.open("rb") as file:
                is_pointer = file.read(len(LFS_POINTER)) == LFS_POINTER
            if is_pointer:
                path.unlink()
            elif pattern in absent:
                absent.remove(pattern)
    except (URLError, HTTPException, ConnectionError, TimeoutError, tarfile.TarError, zlib.error) as error:
        raise InputError(f"{url}: not fetched whole ({first_line(error)}). Run the command again to go on.") from error
    require(len(absent) < len(download.files), f"{url}: holds none of the expected files. Check --base_url.")
    for path in list(folder.glob("*.jsonl")) if download.folder == "magpie" else ():
        _divide(path)
    return absent


def _unpacked(url: str, download: Download, folder: Path) -> Iterator[tuple[str, Path]]:
    with (
        urlopen(url, timeout=TIMEOUT_SECONDS) as response,
        tqdm.wrapattr(response, "read", desc=download.folder, disable=None, delay=1) as stream,
        tarfile.open(fileobj=stream, mode="r|gz") as archive,
    ):
        for member in archive:
            for pattern, place in download.files.items():
                if member.isfile() and (match := re.fullmatch(pattern, member.name.partition("/")[2])):
                    (path := folder / match.expand(place)).parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        shutil.copyfileobj(archive.extractfile(member), file)  # type: ignore[arg-type]
                    yield pattern, path
        # A stream that is cut between two members looks like an archive's end, which has a block of zeros.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise tarfile.ReadError("it ends early")


def _divide(path: Path) -> None:
    lines = [(json.loads(line)["split"], line) for _, line in read_lines(path) if line.strip()]
    for split, name in MAGPIE_SPLITS.items():
        own = "".join(line.rstrip("\n") + "\n" for its_split, line in lines if its_split == split)
        path.with_stem(f"{path.stem}_{name}").write_text(own, encoding="utf-8")
    path.unlink()
