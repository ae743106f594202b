"""Gold and predicted trees, distances and depths, as figures and as TikZ."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Arc

from wuglab.reports.figures import COLOURS, in_style, printable
from wuglab.reports.tables import LATEX_SIGNS

Edges = Sequence[Sequence[int]]
RED = "#c1121f"
MAX_INCHES = 20


def as_tikz(words: Sequence[str], gold: Edges, predicted: Edges) -> str:
    """For tikz-dependency: gold arcs above the words, and predicted ones below in red."""
    text = r" \& ".join(
        word.translate(LATEX_SIGNS | {ord("&"): r'{\char"26}'}) for word in words
    )  # \& ends a word there.
    lines = [
        r"\begin{dependency}[hide label, edge unit distance=.5ex, arc edge, edge style={-}]",
        r"\begin{deptext}[column sep=0.05cm]",
    ]
    lines += [text + r" \\", r"\end{deptext}"]
    for edges, style in ((gold, ""), (predicted, "[edge below, edge style={red, -}]")):
        lines += [rf"\depedge{style}{{{first + 1}}}{{{second + 1}}}{{}}" for first, second in edges]
    return "\n".join([*lines, r"\end{dependency}", ""])


def arcs(sentences: Sequence[tuple[Sequence[str], Edges, Edges]]) -> Figure:
    """Gold arcs above each sentence. Below it the predicted ones, of which the wrong are red and dashed."""
    figure = Figure((9, 1.7 * len(sentences)))
    for row, (words, gold, predicted) in enumerate(sentences):
        axes = figure.add_axes((0.01, 1 - (row + 1) / len(sentences), 0.98, 1 / len(sentences)))
        widths = np.array([len(word) + 2.5 for word in words])
        centres = widths.cumsum() - widths / 2
        axes.set(xlim=(0, max(110, widths.sum())), ylim=(-1.2, 1.2))
        axes.set_axis_off()
        for word, centre in zip(words, centres, strict=True):
            axes.text(centre, 0, printable(word), ha="center", va="center")
        for edges, side in ((gold, 1), (predicted, -1)):
            for first, second in edges:
                wrong, span = [first, second] not in gold, centres[second] - centres[first]
                middle, height = (centres[first] + span / 2, 0.14 * side), 1.9 * ((second - first) / len(words)) ** 0.5
                style = {"color": RED, "linestyle": "--"} if wrong else {"color": "#333333" if side > 0 else COLOURS[0]}
                axes.add_patch(Arc(middle, span, height, angle=0 if side > 0 else 180, theta1=0, theta2=180, **style))
    return figure


def save_example(path: Path, words: Sequence[str], gold: np.ndarray, predicted: np.ndarray) -> None:
    """Heat maps of distances, or words at their depths."""
    names, places, size = list(map(printable, words)), np.arange(len(words)), min(MAX_INCHES, 2.5 + 0.16 * len(words))
    with in_style():
        figure = Figure((2 * size, size if gold.ndim == 2 else 4), layout="constrained")
        if gold.ndim == 1:
            axes = figure.add_subplot(ylabel="depth: gold in black, predicted in red", xticks=[], xlim=(-1, len(words)))
            axes.set_ylim(max(gold.max(), predicted.max()) + 0.5, min(0, predicted.min()) - 0.5)
            for depths, colour, side in ((gold, "black", "bottom"), (predicted, RED, "top")):
                for place, name, depth in zip(places, names, depths, strict=True):
                    axes.text(float(place), depth, name, color=colour, ha="center", va=side, fontsize=7)
        else:
            for axes, title, distances in zip(
                figure.subplots(1, 2), ("gold", "predicted"), (gold, predicted), strict=True
            ):
                image = axes.imshow(distances, vmin=0, vmax=max(1, gold.max(), predicted.max()))
                axes.set_xticks(places, names, rotation=90, fontsize=7)
                axes.set_yticks(places, names, fontsize=7)
                axes.set_title(title)
                axes.grid(False)
            figure.colorbar(image, shrink=0.7)
        figure.savefig(path, dpi=300)
