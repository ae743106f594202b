"""A table as CSV, Markdown and LaTeX. In each, a cell's text stays text."""

import re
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
    lines = [[" ".join(cell.split()) for cell in row] for row in (table.header, *table.rows)]
    sides = ["left" if column < table.text_columns else "right" for column in range(len(table.header))]
    versions = (
        ("md", "pipe", [[MARKDOWN_SIGNS.sub(r"\\\g<0>", cell) for cell in row] for row in lines]),
        ("tex", "latex_raw", [[cell.translate(LATEX_SIGNS) for cell in row] for row in lines]),
    )
    for suffix, style, (header, *rows) in versions:
        text = tabulate(rows, header, style, disable_numparse=True, colalign=sides)
        Path(f"{stem}.{suffix}").write_text(text + "\n", encoding="utf-8")
