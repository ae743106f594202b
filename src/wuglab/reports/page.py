"""One HTML page that needs no network and runs no script, with its figures and tables as files beside it."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from joblib import Parallel, delayed

from wuglab.reports.figures import render
from wuglab.reports.parts import Plot, Section, Study, Table
from wuglab.reports.sections.comparisons import comparisons
from wuglab.reports.sections.corpora import corpora
from wuglab.reports.sections.examples import examples
from wuglab.reports.sections.facts import facts
from wuglab.reports.sections.idioms import idioms
from wuglab.reports.sections.metrics import metrics
from wuglab.reports.sections.probes import probes
from wuglab.reports.sections.runs import runs
from wuglab.reports.sections.scores import final_scores, learning_curves
from wuglab.reports.sections.transfer import transfer
from wuglab.reports.tables import FORMATS, write_table

PAGE, FIGURES, TABLES = "report.html", "figures", "tables"
SECTIONS = (
    runs,
    transfer,
    idioms,
    probes,
    facts,
    metrics,
    final_scores,
    learning_curves,
    comparisons,
    corpora,
    examples,
)
PLOTS_PER_WORKER = 4  # Fewer would not repay a worker's start.


def build_sections(study: Study) -> list[Section]:
    return [section for build in SECTIONS if (section := build(study)).parts]


def write_report(sections: Sequence[Section], title: str, folder: Path, threads: int) -> Counter[str]:
    """Gives the numbers of figures and of tables."""
    stems = _file_stems(sections)
    parts = [part for section in sections for part in section.parts]
    plots = [part for part in parts if isinstance(part, Plot)]
    for name in (FIGURES, TABLES):
        (folder / name).mkdir()
    for part in parts:
        if isinstance(part, Table):
            write_table(part, folder / stems[id(part)])
    workers = Parallel(max(1, min(threads, len(plots) // PLOTS_PER_WORKER)))
    drawings = workers(delayed(render)(plot, folder.absolute() / stems[id(plot)]) for plot in plots)
    environment = Environment(loader=PackageLoader("wuglab.reports"), autoescape=True, undefined=StrictUndefined)
    svgs = dict(zip(map(id, plots), drawings, strict=True))
    page = environment.get_template(PAGE).render(
        title=title, sections=sections, stems=stems, svgs=svgs, id=id, table_formats=FORMATS
    )
    (folder / PAGE).write_text(page, encoding="utf-8")
    quoting = sum(part.has_sentences for part in parts)
    return Counter(figures=len(plots), tables=len(parts) - len(plots), parts_with_sentences=quoting)


def _file_stems(sections: Sequence[Section]) -> dict[int, str]:
    stems: dict[int, str] = {}
    for part in (part for section in sections for part in section.parts):
        name = re.sub(r"[^a-z0-9]+", "-", part.title.lower())[:80].strip("-")
        stem = f"{FIGURES if isinstance(part, Plot) else TABLES}/{name}"
        stems[id(part)] = f"{stem}_{len(stems)}" if stem in stems.values() else stem
    return stems
