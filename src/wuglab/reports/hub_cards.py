"""The card of a folder that goes to the Hub, from its results.json."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from huggingface_hub import DatasetCard, EvalResult, ModelCardData

from wuglab.data.provenance import PUBLISHERS
from wuglab.reports.cards import LANGUAGE_CODE
from wuglab.reports.parts import Table
from wuglab.reports.tables import as_markdown, markdown_text
from wuglab.results.record import Score, ends_of_curves

Record = Mapping[str, Any]

MAX_SCORES = 200
DETAILS = ("grouping", "group", "label", "type", "relation", "other")
SHOWN_KEYS = (
    "part",
    "model",
    "baseline",
    "first",
    "second",
    "stage",
    "setting",
    "method",
    "subset",
    "source",
    "layer",
    "rank",
)
TASKS = {"ner": "token-classification", "slots": "token-classification", "lm": "fill-mask", "add-tokens": "fill-mask"}
SAMPLE_NOTE = "\n\nThis run used wuglab's synthetic sample for any data that it was not given."
SENTENCE = "Anna broke the ice in Oslo ."
USES = {
    "ner": ("Tagger", f'predict(["{SENTENCE}"])'),
    "slots": ("Tagger", 'predict(["wake me at noon"])'),
    "wic": ("WordInContext", 'predict([(("The bank shut.", 4, 8), ("A muddy bank.", 8, 12))])'),
    "idioms": ("IdiomDetector", f'find("{SENTENCE}", idioms=["break the ice"])'),
    "lm": ("Scorer", f'sequence_score(["{SENTENCE}"])'),
    "structural-probe": ("StructuralProbe", f'parse(["{SENTENCE}"])'),
    "label-probe": ("StructuralProbe", f'parse(["{SENTENCE}"])'),
}


def snippet(record: Record, kind: str, repo_id: str, files: Sequence[str], needs_model: bool) -> str:
    if kind == "dataset":
        return f'from datasets import load_dataset\n\nprint(load_dataset("{repo_id}"))'
    if record["command"] in USES and kind in ("model", "probe"):
        name, call = USES[record["command"]]
        probes = [file.rpartition("/")[0] for file in files if file.endswith("probe.json")]
        place = f"{repo_id}/{probes[0]}" if len(probes) > 1 else repo_id
        return f'from wuglab import {name}\n\nprint({name}("{place}"{", MODEL" * needs_model}).{call})'
    if kind == "model":
        use = f'AutoTokenizer.from_pretrained("{repo_id}").tokenize("{SENTENCE}")'
        return f"from transformers import AutoTokenizer\n\nprint({use})"
    place = f'"{repo_id}", "results.json", repo_type="{"space" if kind == "report" else "dataset"}"'
    return f"from huggingface_hub import hf_hub_download\n\nprint(open(hf_hub_download({place})).read())"


def headline_scores(scores: list[Score]) -> list[Score]:
    """The final ones, without the rows of single groups and types."""
    rows = [
        row for row in scores if row["value"] is not None and row["split"] != "train" and row.keys().isdisjoint(DETAILS)
    ]
    final = [row for row in rows if "step" not in row] or ends_of_curves(rows, with_first=False)
    return final[:MAX_SCORES]


def render_card(record: Record, kind: str, repo_id: str, code: str, licence: str | None, earlier: str | None) -> str:
    """`record` holds no local path. `earlier` is a dataset's own card, whose configs and text stay."""
    settings, sources = record["settings"], [PUBLISHERS[key] for key in record.get("sources", ()) if key in PUBLISHERS]
    scores, is_sample = headline_scores(record["scores"]), settings.get("sample")
    names = [
        *(settings.get("train_languages") or ()),
        *(settings.get("languages") or ()),
        *(own["set"] for own in scores),
    ]
    languages = sorted({own[1] for name in names if (own := LANGUAGE_CODE.fullmatch(name)) and len(own[1]) == 2})
    header: dict[str, Any] = {"language": languages or None, "license": licence, "tags": ["wuglab"]}
    on_hub = record.get("revisions", {})
    base = record["model"] if record["model"] in on_hub else None

    if kind in ("model", "probe"):
        task = "text-generation" if settings.get("objective") == "causal" else TASKS.get(record["command"])
        dataset = settings.get("dataset_name") if settings.get("dataset_name") in on_hub else None
        results = [
            _result(row, task or record["command"], dataset or "+".join(record.get("sources", ())) or "own")
            for row in scores
        ]
        about: dict[str, Any] = {
            "base_model": base,
            "datasets": dataset and [dataset],
            "pipeline_tag": task,
            "model_name": repo_id.rpartition("/")[2],
        }
        library = "transformers" if kind == "model" else "wuglab"
        header = ModelCardData(
            **header, **about, library_name=library, eval_results=None if is_sample else results or None
        ).to_dict()
    elif kind == "report":
        header |= {"title": settings.get("title") or "wuglab report", "sdk": "static", "app_file": "index.html"}
    card = DatasetCard(earlier) if earlier else None
    header = {key: value for key, value in header.items() if value} | (card.data.to_dict() if card else {})
    header |= {"license": licence} if licence else {}

    origin = (
        f" from {markdown_text(record['model'])}"
        if record["model"] and record["model"] != settings.get("output_dir")
        else ""
    )
    opening = card.text.strip() if card else f"Made by `wuglab {record['command']}`{origin}."
    parts = [
        f"# {markdown_text(repo_id)}",
        opening + SAMPLE_NOTE * bool(is_sample),
        "## Use",
        f"```python\n{code}\n```",
    ]
    if ", MODEL" in code:
        parts.append("`MODEL` is the folder or Hub id of the encoder that the probe was trained on.")
    if sources:
        parts += [
            "## Data",
            "As stated, or as the names of the inputs suggest. The data keeps its publisher's terms.",
            as_markdown(Table("", ["data", "by", "licence"], [list(own[:3]) for own in sources], text_columns=3)),
        ]
    if scores and kind != "dataset":
        cells = [[row["set"], row["split"], _label(row), f"{row['value']:.4g}", f"{row['n']:,}"] for row in scores]
        parts += ["## Scores", as_markdown(Table("", ["set", "split", "metric", "value", "n"], cells, text_columns=3))]
    shown = {**settings, **{f"revision of {name}": own for name, own in on_hub.items()}, **record.get("versions", {})}
    cells = [[key, str(value)] for key, value in shown.items() if value not in (None, [], {})]
    table = as_markdown(Table("", ["setting", "value"], cells, text_columns=2))
    parts += ["## Settings", f"<details>\n<summary>All flags and versions</summary>\n\n{table}\n\n</details>"]
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---\n\n" + "\n\n".join(parts) + "\n"


def branch_card(repo_id: str, branch: str) -> str:
    text = "An earlier state of the model on the main branch, whose card has the settings and the final scores."
    return f"---\ntags: [wuglab]\n---\n\n# {markdown_text(repo_id)}, {markdown_text(branch)}\n\n{text}\n"


def _label(row: Score) -> str:
    return ", ".join([row["metric"], *(f"{key} {row[key]}" for key in SHOWN_KEYS if key in row)])


def _result(row: Score, task: str, dataset: str) -> EvalResult:
    return EvalResult(
        task_type=task,
        dataset_type=re.sub(r"[^\w/.-]", "_", dataset),
        dataset_name=dataset,
        dataset_config=row["set"],
        dataset_split=row["split"],
        metric_type=row["metric"],
        metric_name=_label(row),
        metric_value=row["value"],
    )
