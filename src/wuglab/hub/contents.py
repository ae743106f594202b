"""What of an output folder is published. Only files that are known by name go up, and none holds a local path."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wuglab.data.dataset_folder import CARD
from wuglab.data.hub import HUB_ID
from wuglab.data.provenance import PUBLISHERS
from wuglab.errors import require
from wuglab.reports.hub_cards import branch_card, render_card, snippet
from wuglab.results.folders import read_results
from wuglab.results.paths import end_of, shortened, without_absolute_paths
from wuglab.results.record import RESULTS

KINDS = {
    **dict.fromkeys(("lm", "ner", "slots", "wic", "idioms", "add-tokens", "tokenizer"), "model"),
    **dict.fromkeys(("convert", "childes", "entitycs", "idiom-corpus"), "dataset"),
    **dict.fromkeys(("structural-probe", "label-probe"), "probe"),
    **dict.fromkeys(("report", "profile", "syntax-map"), "report"),
}
FILES = {
    "model": r"(generation_)?config\.json|model(-\d+-of-\d+)?\.safetensors(\.index\.json)?|tokenizer(_config)?\.json"
    r"|(added_tokens|special_tokens_map|vocab)\.json|(vocab|merges)\.txt|(spiece|sentencepiece\.bpe|tokenizer)\.model",
    "dataset": r"data/(.+/)?[^/]+\.parquet|idioms\.csv",
    "probe": r"probes/[^/]+/probe\.(json|safetensors)",
    "report": r"(index|report|map)\.html|figures/[^/]+\.(png|pdf)|tables/[^/]+\.(csv|md|tex)",
    "results": r"map\.safetensors",
}
REPO_TYPES = {"model": "model", "probe": "model", "dataset": "dataset", "results": "dataset", "report": "space"}
NOT_SHOWN = re.compile(
    "hub_|push_to_hub|run_name|logging_dir|resume_from|overwrite_|trackio|project$|(debug_)?settings$|stages$|grid$"
)

Files = dict[str, Path | bytes]  # By their paths in the repository.


@dataclass(frozen=True)
class Contents:
    command: str
    kind: str
    files: Files
    branches: dict[str, Files]

    @property
    def repo_type(self) -> str:
        return REPO_TYPES[self.kind]

    @property
    def card(self) -> str:
        card = self.files[CARD]
        assert isinstance(card, bytes)
        return card.decode()

    def replaces(self, name: str) -> bool:
        """Whether a file in the repository is of an earlier push, and would be mixed up with this one's."""
        return name == RESULTS or bool(re.fullmatch(FILES[self.kind], name))


def contents_of(
    folder: Path,
    repo_id: str,
    *,
    licence: str | None = None,
    sources: Sequence[str] | None = None,
    base_model: str | None = None,
    with_sentences: bool = False,
    with_branches: bool = False,
) -> Contents:
    require((folder / RESULTS).is_file(), f"{folder}: has no {RESULTS}. Name the --output_dir of a finished run.")
    require(re.fullmatch(r"[a-z0-9.+-]*", licence or ""), "Write --license as the Hub does, such as mit or cc-by-4.0.")
    record = _public_record(read_results(folder), base_model)
    record["sources"] = record.get("sources", []) if sources is None else [own for own in sources if own in PUBLISHERS]
    kind = KINDS.get(record["command"], "results")
    if not (files := _files(folder, kind, base_model)):  # The run only scored.
        require(
            kind not in ("dataset", "report"), f"{folder}: its files are gone. Run `wuglab {record['command']}` again."
        )
        kind = "results"
    for publisher in (PUBLISHERS[key] for key in record["sources"] if kind == "dataset" and key in PUBLISHERS):
        mend = "If it is other data, say so with `wuglab push --source_data`."
        require(publisher.may_be_shared, f"{folder}: holds {publisher.title}, whose licence forbids sharing it. {mend}")
    # A name is too little to put a licence on someone's data.
    if kind == "dataset" and (sources or record["command"] in record["sources"]) and len(record["sources"]) == 1:
        licence = licence or PUBLISHERS[record["sources"][0]].licence
    if kind == "report":
        quotes = record["counts"].get("parts_with_sentences") or record["command"] == "syntax-map"
        mend = "Add --with_sentences to `wuglab push`, or make a report with --examples 0."
        require(with_sentences or not quotes, f"{folder}: shows sentences of your data. {mend}")
        files = _page_files(files)

    needs_model = kind == "probe" and record["model"] not in record.get("revisions", {})
    code = snippet(record, kind, repo_id, sorted(files), needs_model)
    earlier = (folder / CARD).read_text("utf-8") if kind == "dataset" else None
    files |= {RESULTS: _as_json(record), CARD: render_card(record, kind, repo_id, code, licence, earlier).encode()}
    branches = _branches(folder) if with_branches else {}
    require(branches or not with_branches, f"{folder}: has no milestones or checkpoints. Leave out --branches.")
    for name, own in branches.items():
        own[CARD] = branch_card(repo_id, name).encode()
    return Contents(record["command"], kind, files, branches)


def _public_record(record: dict[str, Any], base_model: str | None) -> dict[str, Any]:
    on_hub = record.setdefault("revisions", {})
    if base_model:
        is_id = HUB_ID.fullmatch(base_model) and "/" in base_model and not Path(base_model).exists()
        require(is_id, f"--base_model {base_model}: is no Hub id. Push that model first, and name it as USER/NAME.")
        record["model"] = base_model
        on_hub.setdefault(base_model, "main")

    def public(value: Any) -> Any:
        """A relative path may look like a Hub id."""
        if isinstance(value, list):
            return list(map(public, value))
        if not isinstance(value, str) or "/" not in value or value.startswith("refs/"):
            return value
        path = re.sub(r"^([\w.-]+=)?(\w\w+:)?", "", value)  # As in train=FILE and bertscore:MODEL.
        return value if path in on_hub else value.removesuffix(path) + end_of(path)

    settings = {key: public(value) for key, value in record.get("settings", {}).items() if not NOT_SHOWN.match(key)}
    return shortened({"counts": {}} | record | {"model": public(record.get("model")), "settings": settings})


def _files(folder: Path, kind: str, base_model: str | None = None) -> Files:
    files: Files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and re.fullmatch(FILES[kind], name) and not path.name.startswith("."):
            files[name] = _public_settings(path, base_model) if name.endswith(("config.json", "probe.json")) else path
    return files


def _public_settings(path: Path, base_model: str | None) -> bytes:
    """Labels and tokens may look like paths, so only entries that name a file or a model are touched."""
    entries = json.loads(path.read_bytes())
    if path.name == "probe.json":
        own = entries["model"]
        local = {key: None for key in ("name", "tokenizer") if own[key] and shortened(own[key]) != own[key]}
        entries["model"] = own | local | ({"name": base_model, "revision": None} if base_model else {})
    named = {key: value for key, value in entries.items() if key.endswith(("_path", "_file", "_dir"))}
    return _as_json(entries | shortened(named))


def _page_files(files: Files) -> Files:
    """A Space shows index.html. If the page names a local path, so may its figures and tables, which then stay back."""
    (name,) = (name for name in files if name.endswith(".html"))
    page = Path(str(files.pop(name))).read_text("utf-8")
    public = page if name == "map.html" else without_absolute_paths(page)
    return (files if public == page else {}) | {"index.html": public.encode()}


def _branches(folder: Path) -> dict[str, Files]:
    """BabyLM's names for milestones, or else one for each checkpoint."""
    milestones = {f"chck_{path.name}": path for path in folder.glob("milestones/*")}
    steps = {path.name.replace("checkpoint", "step"): path for path in folder.glob("checkpoint-*")}
    return {name: files for name, path in sorted((milestones or steps).items()) if (files := _files(path, "model"))}


def _as_json(content: Any) -> bytes:
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()
