"""Where a run's inputs came from: their publishers, and their commits on the Hub."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

# Readers and loaders fill these, and a run empties them at its start and records them at its end.
REVISIONS: dict[str, str] = {}
RECOGNISED: set[str] = set()


class Publisher(NamedTuple):
    title: str
    credit: str
    licence: str  # As the Hub spells it.
    pattern: str  # Finds it in a path or a Hub id.
    may_be_shared: bool = True


PUBLISHERS = {
    "blimp": Publisher("BLiMP", "Warstadt et al. (2020)", "cc-by-4.0", "blimp"),
    "childes": Publisher("CHILDES", "MacWhinney (2000), and each corpus's authors", "cc-by-nc-sa-3.0", "(ao)?childes"),
    "entitycs": Publisher(
        "Wikipedia, as in EntityCS", "its editors; Whitehouse et al. (2022)", "cc-by-sa-4.0", "entity_?cs"
    ),
    "magpie": Publisher(
        "MAGPIE",
        "Haagsma, Bos and Nissim (2020)",
        "cc-by-4.0",
        r"magpie(_filtered_split_.+|\.tsv)|typebased_.+|magpie-corpus",
    ),
    "massive": Publisher("MASSIVE", "FitzGerald et al. (2022)", "cc-by-4.0", "(amazon-)?massive"),
    "mtop": Publisher("MTOP", "Li et al. (2021)", "cc-by-sa-4.0", "mtop"),
    "multiatis": Publisher(
        "MultiATIS++, from the LDC", "Xu, Haider and Mansour (2020)", "other", "(m|multi_?)?atis", False
    ),
    "semeval": Publisher("SemEval-2022 Task 2", "Tayyar Madabushi et al. (2022)", "gpl-3.0", "semeval_?2022_task2.*"),
    "ud": Publisher(
        "Universal Dependencies, where each treebank has its own licence",
        "Nivre et al. (2020), and each treebank's authors",
        "other",
        r"ud|ud-treebanks|ud_\w+-\w+|universal_dependencies",
    ),
    "wikiann": Publisher(
        "WikiANN, whose text is Wikipedia's", "Pan et al. (2017); Rahimi et al. (2019)", "unknown", "wikiann|pan-?x"
    ),
    "xfactr": Publisher("X-FACTR", "Jiang et al. (2020)", "unknown", "x-?factr"),
    "xlwic": Publisher(
        "WiC and XL-WiC",
        "Pilehvar and Camacho-Collados (2019); Raganato et al. (2020)",
        "cc-by-nc-4.0",
        "(xl-?)?wic(_wn.*)?",
    ),
    "xsid": Publisher("xSID", "van der Goot et al. (2021)", "cc-by-sa-4.0", "xsid"),
    "zorro": Publisher("Zorro", "Huebner et al. (2021)", "mit", "zorro"),
}
ENDINGS = r"([-_.]?(v?[\d.+]+|corpus|datasets?|main|master))*"
NAMING_PARTS = 3  # Of a path's end. Folders further up say what a project is about, and not what its data is.


def publishers_of(names: Iterable[str]) -> set[str]:
    """By a folder, file or Hub id that is called just so, apart from a version."""
    parts = {part.lower() for name in names for part in Path(name).parts[-NAMING_PARTS:]}
    named = (
        key for key, own in PUBLISHERS.items() for part in parts if re.fullmatch(f"({own.pattern}){ENDINGS}", part)
    )
    return set(named)


def note_snapshot(name: str, path: str | Path) -> Path:
    """`path` is in the Hub's cache, whose folders are named after commits."""
    if commit := re.search(r"snapshots[/\\]([0-9a-f]{40})", str(path)):
        REVISIONS[name] = commit[1]
    return Path(path)
