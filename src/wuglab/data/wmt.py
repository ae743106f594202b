"""A folder of a WMT metrics task: texts, human judgements and metrics' scores."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

from wuglab.data.files import uncompressed, visible_files
from wuglab.data.hub import local_folder
from wuglab.data.lines import read_filled_lines, read_lines
from wuglab.data.sentence_pairs import Pair, number_in
from wuglab.data.tables import Row, read_table
from wuglab.errors import require

LANGUAGE_PAIR = r"[a-z]{2,3}-[a-z]{2,3}"
OUTPUTS = [
    re.compile(rf"(?P<testset>[^.]+)\.(?P<system>.+)\.(?P<lp>{LANGUAGE_PAIR})"),
    re.compile(rf"(?P<testset>[^.]+)\.(?P<lp>{LANGUAGE_PAIR})\.(?P<system>.+)\.txt"),
]
MIN_DIFFERENCE = 25  # Of raw scores, for one output to count as the better.

Key = tuple[str, str, str]  # Language pair, system and segment.


@dataclass
class Judgements:
    """Of one language pair."""

    segments: list[tuple[list[str], str, float]] = field(default_factory=list)  # Systems with one output, id, score.
    systems: dict[str, float] = field(default_factory=dict)
    rankings: list[tuple[str, str, str]] = field(default_factory=list)  # Segment, better system and worse system.


class WmtFolder:
    def __init__(self, name: str, testset: str, encoding: str, revision: str | None = None) -> None:
        self.folder, self.testset, self.encoding = local_folder(name, revision), testset, encoding
        require(self.folder.is_dir(), f"{name}: is a file. Name its folder.")
        self.files = visible_files(self.folder)
        judged = {row.label("data") for path in self.named(r"seglevel\.csv$") for row in self._cells(path)} - {None}
        offered = judged or {name["testset"] for _, name in self._outputs()}
        names = sorted(
            str(own) for own in offered if own == testset or (testset not in offered and str(own).startswith(testset))
        )
        require(len(names) < 2, f"{name}: has the test sets {' and '.join(names)}. Name one as --testset.")
        self.testset = names[0] if names else testset

    def named(self, pattern: str) -> list[Path]:
        return [path for path in self.files if re.search(pattern, uncompressed(path).name, re.IGNORECASE)]

    def judgements(self) -> dict[str, Judgements]:
        found: dict[str, Judgements] = {}
        for row in self._rows(r"DA-seglevel\.csv$"):
            judged = (row.text("system").split("+"), row.text("sid"), _number(row, "human"))
            found.setdefault(row.text("lp"), Judgements()).segments.append(judged)
        for row in self._rows(r"DA-syslevel\.csv$"):
            found.setdefault(row.text("lp"), Judgements()).systems[row.text("system")] = _number(row, "human")
        for row in self._rows(r"RR-seglevel\.csv$"):
            better, worse = (re.sub(rf"\.{LANGUAGE_PAIR}$", "", row.text(name)) for name in ("better", "worse"))
            found.setdefault(row.text("lp"), Judgements()).rankings.append((row.text("sid"), better, worse))
        for path in self.named(rf"^{LANGUAGE_PAIR}\.DA-raw\.csv$|ad-seg-scores-{LANGUAGE_PAIR}\.csv$"):
            own = found.setdefault(re.findall(rf"({LANGUAGE_PAIR})\.", path.name)[0], Judgements())
            own.rankings = own.rankings or list(self._rankings(path))
        mend = "It needs DA-seglevel.csv, DA-syslevel.csv or RR-seglevel.csv."
        require(found, f"{self.folder}: has no human judgements of {self.testset}. {mend}")
        return found

    def texts(self, lp: str) -> Iterator[tuple[Key, Pair]]:
        languages = lp.split("-")
        for path in self.named(rf"^{lp}\.texts\.tsv$"):
            for row in self._cells(path, "\t"):
                sid, source, reference = (row.text(name, True) for name in ("sid", "source", "reference"))
                for system in (name for name in row.cells if name.lower() not in ("sid", "source", "reference")):
                    yield (
                        (lp, system, sid),
                        Pair(row.cells[system], reference, source, None, languages[0], languages[1]),
                    )
        for path, name in self._outputs():
            if (name["lp"], name["testset"]) == (lp, self.testset):
                outputs = self._lines(path)
                sides = (self._side(name["testset"], lp, side, len(outputs), path) for side in ("ref", "src"))
                for number, (output, reference, source) in enumerate(zip(outputs, *sides, strict=True), start=1):
                    yield (
                        (lp, name["system"], str(number)),
                        Pair(output, reference, source, None, languages[0], languages[1]),
                    )

    def scores(self, paths: Sequence[Path]) -> dict[str, dict[Key, float]]:
        found: dict[str, dict[Key, float]] = {}
        for row in (row for path in paths for row in read_table(path, ["metric", "score"], self.encoding)):
            if (row.label("testset") or self.testset).startswith(self.testset) and number_in(row, "score") is not None:
                own, key = (
                    found.setdefault(row.text("metric"), {}),
                    (row.text("lp"), row.text("system"), row.label("sid") or ""),
                )
                require(key not in own, f"{row.place}: a second score for this metric, system and sid. Remove one.")
                own[key] = _number(row, "score")
        return found

    def _outputs(self) -> Iterator[tuple[Path, re.Match[str]]]:
        names = ((path, own.fullmatch(uncompressed(path).name)) for path in self.files for own in OUTPUTS)
        return ((path, name) for path, name in names if name and "hybrid" not in path.name)

    def _side(self, testset: str, lp: str, side: str, size: int, outputs: Path) -> Sequence[str | None]:
        paths = self.named(rf"^{re.escape(testset)}-{lp.replace('-', '')}-{side}\.")
        lines: Sequence[str | None] = self._lines(paths[0]) if paths else [None] * size
        require(len(lines) == size, f"{outputs}: has {size} lines, and its {side} file {len(lines)}. Check both.")
        return lines

    def _lines(self, path: Path) -> list[str]:
        return [line.strip() for _, line in read_lines(path, self.encoding)]

    def _rows(self, pattern: str) -> Iterator[Row]:
        rows = (row for path in self.named(pattern) for row in self._cells(path))
        return (row for row in rows if (row.label("data") or self.testset).startswith(self.testset))

    def _cells(self, path: Path, separator: str | None = None) -> Iterator[Row]:
        """WMT quotes nothing."""
        names: list[str] = []
        for number, line in read_lines(path, self.encoding) if separator else read_filled_lines(path, self.encoding):
            cells = line.rstrip("\n").split(separator)
            if names and line.strip():
                require(
                    len(cells) == len(names), f"{path}, line {number}: {len(cells)} fields, not {len(names)}. Mend it."
                )
                yield Row(f"{path}, line {number}", dict(zip(names, cells, strict=True)))
            names = names or cells

    def _rankings(self, path: Path) -> Iterator[tuple[str, str, str]]:
        by_segment: dict[str, dict[str, float]] = {}
        for row in self._cells(path):
            if not row.text("sys").lower().startswith("human"):
                by_segment.setdefault(row.text("segid"), {})[row.text("sys")] = _number(row, "raw.scr")
        for sid, own in by_segment.items():
            yield from (
                (sid, one, other) for one, other in permutations(own, 2) if own[one] - own[other] >= MIN_DIFFERENCE
            )


def _number(row: Row, column: str) -> float:
    require((value := number_in(row, column)) is not None, f"{row.place}: has no {column}. Fill it in.")
    return value or 0.0
