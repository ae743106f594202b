"""A folder of a WMT metrics task: texts, human judgements and metrics' scores."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

from wuglab.data.files import each_once, uncompressed, visible_files
from wuglab.data.hub import local_folder
from wuglab.data.lines import read_lines
from wuglab.data.loose_tables import number_in
from wuglab.data.sentence_pairs import Pair
from wuglab.data.tables import QUOTED_CELL, Row, find_header, read_table, tab_cells
from wuglab.errors import require

LANGUAGE_PAIR = r"[a-z]{2,3}-[a-z]{2,3}"
OUTPUTS = [
    re.compile(rf"(?P<testset>[^.]+)\.(?P<system>.+)\.(?P<lp>{LANGUAGE_PAIR})(\.txt)?", re.IGNORECASE),
    re.compile(rf"(?P<testset>[^.]+)\.(?P<lp>{LANGUAGE_PAIR})\.(?P<system>.+)\.txt", re.IGNORECASE),
]
TEXT_COLUMNS = ("sid", "source", "reference")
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
        tables = self.named(r"(DA|RR)-seglevel\.csv$")
        judged = {row.label("data") for path in tables for row in self._cells(path, "lp", "sid")} - {None}
        offered = judged or {name["testset"] for _, name in self._outputs()}
        names = sorted(
            str(own) for own in offered if own == testset or (testset not in offered and str(own).startswith(testset))
        )
        require(len(names) < 2, f"{name}: has the test sets {' and '.join(names)}. Name one as --testset.")
        self.testset = names[0] if names else testset

    def named(self, pattern: str) -> list[Path]:
        return each_once([own for own in self.files if re.search(pattern, uncompressed(own).name, re.IGNORECASE)])

    def judgements(self) -> dict[str, Judgements]:
        found: dict[str, Judgements] = {}
        for row in self._rows(r"DA-seglevel\.csv$", "system", "sid", "human"):
            judged = (row.text("system").split("+"), _sid(row.text("sid")), _number(row, "human"))
            found.setdefault(_lp(row), Judgements()).segments.append(judged)
        for row in self._rows(r"DA-syslevel\.csv$", "system", "human"):
            found.setdefault(_lp(row), Judgements()).systems[row.text("system")] = _number(row, "human")
        for row in self._rows(r"RR-seglevel\.csv$", "sid", "better", "worse"):
            better, worse = (re.sub(rf"\.{LANGUAGE_PAIR}$", "", row.text(name)) for name in ("better", "worse"))
            found.setdefault(_lp(row), Judgements()).rankings.append((_sid(row.text("sid")), better, worse))
        for path in self.named(rf"^{LANGUAGE_PAIR}\.DA-raw\.csv$|ad-seg-scores-{LANGUAGE_PAIR}\.csv$"):
            own = found.setdefault(re.findall(rf"({LANGUAGE_PAIR})\.", path.name.lower())[0], Judgements())
            own.rankings = own.rankings or list(self._rankings(path))
        mend = "It needs DA-seglevel.csv, DA-syslevel.csv or RR-seglevel.csv."
        require(found, f"{self.folder}: has no human judgements of {self.testset}. {mend}")
        return found

    def texts(self, lp: str) -> Iterator[tuple[Key, Pair]]:
        languages = lp.split("-")
        for path in self.named(rf"^{lp}\.texts\.tsv$"):
            for row in self._text_rows(path):
                sid, source, reference = (row.text(name, True) for name in TEXT_COLUMNS)
                for system in (name for name in row.cells if name.lower() not in TEXT_COLUMNS):
                    yield (
                        (lp, system, _sid(sid)),
                        Pair(row.cells[system], reference, source, None, languages[0], languages[1]),
                    )
        for path, name in self._outputs():
            if (name["lp"].lower(), name["testset"]) == (lp, self.testset):
                for number, (output, *sides) in enumerate(self._segments(path, lp), start=1):
                    yield (
                        (lp, name["system"], str(number)),
                        Pair(output or "", sides[0], sides[1], None, languages[0], languages[1]),
                    )

    def scores(self, paths: Sequence[Path]) -> dict[str, dict[Key, float]]:
        found: dict[str, dict[Key, float]] = {}
        for row in (row for path in paths for row in read_table(path, ["metric", "score"], self.encoding)):
            if (row.label("testset") or self.testset).startswith(self.testset) and number_in(row, "score") is not None:
                own, key = (
                    found.setdefault(row.text("metric"), {}),
                    (_lp(row), row.text("system"), _sid(row.label("sid") or "")),
                )
                require(key not in own, f"{row.place}: a second score for this metric, system and sid. Remove one.")
                own[key] = _number(row, "score")
        return found

    def _outputs(self) -> Iterator[tuple[Path, re.Match[str]]]:
        names = ((path, own.fullmatch(uncompressed(path).name)) for path in self.files for own in OUTPUTS)
        return ((path, name) for path, name in names if name and "hybrid" not in path.name)

    def _segments(self, outputs: Path, lp: str) -> list[tuple[str | None, ...]]:
        """Output, reference and source. A blank line is an empty text, unless the other files have ended."""
        own = self._lines(outputs)
        columns: list[Sequence[str | None]] = [own]
        for side in ("ref", "src"):
            paths = self.named(rf"^{re.escape(self.testset)}-{lp.replace('-', '')}-{side}\.(?!.*\.sgm$)")
            lines: Sequence[str | None] = self._lines(paths[0]) if paths else [None] * len(own)
            require(
                not any(own[len(lines) :]) and not any(lines[len(own) :]),
                f"{outputs}: has {len(own)} lines, and its {side} file {len(lines)}. Give each segment one in both.",
            )
            columns.append(lines)
        segments = list(zip(*columns, strict=False))
        while segments and not any(segments[-1]):
            segments.pop()
        return segments

    def _lines(self, path: Path) -> list[str]:
        return [line.strip() for _, line in read_lines(path, self.encoding)]

    def _rows(self, pattern: str, *columns: str) -> Iterator[Row]:
        rows = (row for path in self.named(pattern) for row in self._cells(path, "lp", *columns))
        return (row for row in rows if (row.label("data") or self.testset).startswith(self.testset))

    def _cells(self, path: Path, *columns: str) -> Iterator[Row]:
        """WMT's `.csv` files have spaces between their cells, until someone saves them again."""
        return read_table(path, columns, self.encoding, spaced=True)

    def _text_rows(self, path: Path) -> Iterator[Row]:
        """WMT quotes nothing, and a whole sentence may stand in quotation marks. pandas and spreadsheets do quote."""
        lines = read_lines(path, self.encoding)
        numbered = [find_header(path, lines, TEXT_COLUMNS), *(own for own in lines if own[1].strip())]
        marked = [cell.strip() for _, line in numbered for cell in line.split("\t") if '"' in cell]
        quoted = all(map(QUOTED_CELL.fullmatch, marked)) and ('"' in numbered[0][1] or any('""' in c for c in marked))
        names, *rows = (tab_cells(line) if quoted else [c.strip() for c in line.split("\t")] for _, line in numbered)
        named = list(filter(None, names))
        require(len(set(named)) == len(named), f"{path}, line {numbered[0][0]}: the header repeats a name. Change one.")
        for (number, _), cells in zip(numbered[1:], rows, strict=True):
            place = f"{path}, line {number}"
            fits = len(cells) >= len(names) and not any(cells[len(names) :])
            require(
                fits, f"{place}: {len(cells)} fields, not {len(names)}. Put one tab between texts, and none inside."
            )
            yield Row(place, {name: cell for name, cell in zip(names, cells, strict=False) if name})

    def _rankings(self, path: Path) -> Iterator[tuple[str, str, str]]:
        by_segment: dict[str, dict[str, float]] = {}
        for row in self._cells(path, "sys", "segid", "raw.scr"):
            if not row.text("sys").lower().startswith("human"):
                by_segment.setdefault(_sid(row.text("segid")), {})[row.text("sys")] = _number(row, "raw.scr")
        for sid, own in by_segment.items():
            yield from (
                (sid, one, other) for one, other in permutations(own, 2) if own[one] - own[other] >= MIN_DIFFERENCE
            )


def _lp(row: Row) -> str:
    return row.text("lp").lower()


def _sid(text: str) -> str:
    """pandas writes 7 as 7.0 in a column with an empty cell."""
    return whole if (whole := text.removesuffix(".0")).isdecimal() else text


def _number(row: Row, column: str) -> float:
    require((value := number_in(row, column)) is not None, f"{row.place}: has no {column}. Fill it in.")
    return value or 0.0
