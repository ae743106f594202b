"""A table as CSV, Markdown and LaTeX. In each, a cell's text stays text."""

import re
from collections.abc import Callable
from pathlib import Path

from tabulate import tabulate

from wuglab.reports.parts import Table
from wuglab.results.tables import write_csv

FORMATS = {"csv": "CSV", "md": "Markdown", "tex": "LaTeX"}
MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$]")
LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "±": r"$\pm$"}
    | {"[": "{[}", "*": "{*}"}  # At the start of a row, they would belong to the line break before it.
)


def write_table(table: Table, stem: Path) -> None:
    records = table.records or [dict(zip(table.header, row, strict=True)) for row in table.rows]
    write_csv(Path(f"{stem}.csv"), list(dict.fromkeys(key for record in records for key in record)), records)
    Path(f"{stem}.md").write_text(as_markdown(table) + "\n", encoding="utf-8")
    Path(f"{stem}.tex").write_text(_drawn(table, "latex_raw", lambda cell: cell.translate(LATEX_SIGNS)) + "\n", "utf-8")


def as_text(table: Table) -> str:
    return _drawn(table, "simple", str)


def as_markdown(table: Table) -> str:
    return _drawn(table, "pipe", markdown_text)


def markdown_text(text: str) -> str:
    return MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def _drawn(table: Table, style: str, escaped: Callable[[str], str]) -> str:
    header, *rows = [[escaped(" ".join(cell.split())) for cell in row] for row in (table.header, *table.rows)]
    sides = ["left" if column < table.text_columns else "right" for column in range(len(header))]
    return tabulate(rows, header, style, disable_numparse=True, colalign=sides)
