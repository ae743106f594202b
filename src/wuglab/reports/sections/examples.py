"""The minimal pairs that a model gets most wrong."""

import heapq

from wuglab.reports.parts import Section, Study, Table
from wuglab.results.folders import SavedRun
from wuglab.results.items import BASELINE_METHOD

HEADER = ["paradigm", "method", "grammatical", "ungrammatical", "margin"]
NOTE = "The first seed's narrowest or most wrong pair in each paradigm. A negative margin is a mistake."


def examples(study: Study) -> Section:
    section = Section("Hardest pairs")
    for entry in study.of("lm", "minimal-pairs") if study.examples else ():
        run = entry.condition.runs[0]
        if run.has_predictions and (rows := _hardest(run, study.examples)):
            section.parts.append(
                Table(f"Hardest pairs of {entry.name}", HEADER, rows, NOTE, text_columns=4, has_sentences=True)
            )
    return section


def _hardest(run: SavedRun, count: int) -> list[list[str]]:
    worst: dict[str, tuple[float, list[str]]] = {}
    method = None
    for item in run.predictions():
        if None in (item.get("good_score"), item.get("bad_score")):
            continue
        if method and item["method"] != method:  # Margins of different methods have different scales.
            if item["method"] == BASELINE_METHOD or method != BASELINE_METHOD:
                break
            worst = {}
        method, margin = item["method"], item["good_score"] - item["bad_score"]
        if item["set"] not in worst or margin < worst[item["set"]][0]:
            worst[item["set"]] = margin, [item["set"], method, item["good"], item["bad"], f"{margin:+.2f}"]
    return [row for _, row in heapq.nsmallest(count, worst.values())]
