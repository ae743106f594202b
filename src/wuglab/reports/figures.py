"""Drawing with matplotlib, and one way from a figure to SVG, PNG and PDF."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from wuglab.reports.parts import Plot

# Okabe and Ito's palette, which survives colour blindness. Markers tell further lines apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "os^Dv"
BASELINE_COLOUR = "#777777"
MAX_MARKED_POINTS = 30
LEGEND_CHARACTERS_AN_INCH, LEGEND_LINE_INCHES = 12, 0.19
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A $ in a name is a dollar sign.
    "svg.fonttype": "none",
    "svg.hashsalt": "wuglab",
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
}


class Curve(NamedTuple):
    name: str
    style: int | None  # The same in all of a report's figures. None for a baseline.
    points: list[tuple[float | None, ...]]  # x, value, low and high. One point without an x is a level line.


@contextmanager
def in_style() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


def render(plot: Plot, stem: Path) -> str:
    """Save the PNG and the PDF, and give the SVG element."""
    with in_style():
        figure, svg = plot.draw(), io.StringIO()
        figure.savefig(f"{stem}.png", dpi=150)
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def curve_grid(panels: Mapping[str, Sequence[Curve]], x_label: str, y_label: str, y_range: Any = None) -> Figure:
    """A panel for each title, above one legend. Margins are set in inches: automatic layout would take seconds."""
    columns = min(4, len(panels))
    rows = math.ceil(len(panels) / columns)
    width, panel_height = (7.0, 3.2) if len(panels) == 1 else (max(7.0, 2.7 * columns), 2.05)
    styles = {curve.name: curve for curves in panels.values() for curve in curves}
    names = [textwrap.fill(printable(name), int(LEGEND_CHARACTERS_AN_INCH * (width - 1))) for name in styles]
    legend_columns = max(1, min(len(names), int(LEGEND_CHARACTERS_AN_INCH * width) // (max(map(len, names)) + 6)))
    legend = LEGEND_LINE_INCHES * math.ceil(sum(name.count("\n") + 1 for name in names) / legend_columns) + 0.15
    height = rows * panel_height + legend + 0.45
    figure = Figure((width, height))
    margins = {"left": 0.7 / width, "right": 1 - 0.25 / width, "bottom": (legend + 0.55) / height}
    top = 1 - (0.45 if any(panels) else 0.15) / height
    grid = figure.add_gridspec(rows, columns, **margins, top=top, hspace=0.55, wspace=0.2)
    for place, (title, curves) in enumerate(panels.items()):
        axes = figure.add_subplot(grid[place])
        for curve in curves:
            _draw_curve(axes, curve)
        axes.set_title(textwrap.fill(printable(title), 32, max_lines=2, placeholder="…"), fontsize=9, y=1)
        axes.xaxis.set_major_locator(MaxNLocator(4 if len(panels) > 1 else 8, integer=True, steps=[1, 2, 2.5, 5, 10]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if y_range:
            axes.set(ylim=(y_range[0] - 3, y_range[1] + 3), yticks=np.linspace(y_range[0], y_range[1], 3))
        if place % columns == 0:
            axes.set_ylabel(y_label)
        if place + columns >= len(panels):
            axes.set_xlabel(x_label)
    handles = [Line2D([], [], **_line_style(curve)) for curve in styles.values()]
    figure.legend(handles, names, loc="lower center", ncols=legend_columns, frameon=False)
    return figure


def bars(values: Mapping[str, float], y_label: str) -> Figure:
    figure = Figure((7, 3), layout="constrained")
    axes = figure.add_subplot(ylabel=y_label)
    axes.bar(list(map(printable, values)), list(values.values()), color=COLOURS[0])
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


def dots(series: Mapping[str, Mapping[str, tuple[float, ...]]], styles: Mapping[str, int], y_label: str) -> Figure:
    """Each series has a value for some of the categories, with one spread or those below and above."""
    categories = list(dict.fromkeys(name for points in series.values() for name in points))
    figure = Figure((max(7, 0.24 * len(categories)), 3.2 + LEGEND_LINE_INCHES * len(series)), layout="constrained")
    axes = figure.add_subplot(ylabel=y_label, xlim=(-0.7, len(categories) - 0.3))
    handles: list[Any] = []
    for order, (name, points) in enumerate(series.items()):
        x = np.array([categories.index(own) for own in points]) + 0.6 * ((order + 0.5) / len(series) - 0.5)
        style: dict[str, Any] = _line_style(Curve(name, styles[name], [(0,)])) | {"linestyle": "none", "markersize": 5}
        spreads = [[own[side] for own in points.values()] for side in (1, -1)]
        handles.append(axes.errorbar(x, [own[0] for own in points.values()], spreads, **style))
    axes.set_xticks(range(len(categories)), map(printable, categories), rotation=90 if len(categories) > 9 else 0)
    figure.legend(handles, map(printable, series), loc="outside lower center", frameon=False)
    return figure


def heat_map(cells: Mapping[tuple[str, str], float], row_label: str, column_label: str) -> Figure:
    rows, columns = (sorted({pair[side] for pair in cells}) for side in (0, 1))
    values = np.array([[cells.get((row, column), np.nan) for column in columns] for row in rows])
    figure = Figure((max(6, 1.6 + 0.36 * len(columns)), 1.4 + 0.3 * len(rows)), layout="constrained")
    axes = figure.add_subplot(xlabel=column_label, ylabel=row_label)
    mesh = axes.pcolormesh(values, cmap="Blues")
    axes.set_xticks(np.arange(len(columns)) + 0.5, map(printable, columns), rotation=90 * (max(map(len, columns)) > 3))
    axes.set_yticks(np.arange(len(rows)) + 0.5, map(printable, rows))
    axes.invert_yaxis()
    decimals = 2 if np.nanmax(values) <= 1 else int(len(columns) <= 12)
    for (row, column), value in np.ndenumerate(values):
        if abs(value) >= 0.5 / 10**decimals:
            colour = "white" if np.asarray(mesh.norm(value)) > 0.6 else "black"
            axes.text(
                column + 0.5, row + 0.5, f"{value:.{decimals}f}", ha="center", va="center", color=colour, fontsize=8
            )
    return figure


def _draw_curve(axes: Any, curve: Curve) -> None:
    (x, value, low, high), style = np.array(curve.points, float).T, _line_style(curve)
    if np.isnan(x).all():
        axes.axhline(value[0], **style)
        return
    axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
    axes.plot(x, value, markevery=math.ceil(len(x) / MAX_MARKED_POINTS), **style)


def _line_style(curve: Curve) -> dict[str, Any]:
    if curve.style is None:
        return {"color": BASELINE_COLOUR, "linestyle": "--", "linewidth": 1.2}
    round_, colour = divmod(curve.style, len(COLOURS))
    if curve.points[0][0] is None:
        return {"color": COLOURS[colour], "linestyle": ":", "linewidth": 1.6}
    return {"color": COLOURS[colour], "marker": MARKERS[round_ % len(MARKERS)], "markersize": 3, "linewidth": 1.4}


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
