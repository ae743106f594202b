"""An experiment file of the original structural probes, as the options of our commands."""

import logging
from pathlib import Path
from typing import Any

from wuglab.errors import InputError, require
from wuglab.runs.recipes import find_recipe, read_recipe

logger = logging.getLogger(__name__)

SPLITS = {"train": "train", "dev": "validation", "test": "test"}
TASKS = {"parse-distance": "distance", "parse-depth": "depth", "semantic-roles": "label"}
BASELINES = {"BERT-disk": None, "ELMo-disk": None, "ELMo-decay": "decay", "ELMo-random-projection": "projection"}
ALWAYS_REPORTED = (
    "spearmanr",
    "root_acc",
    "proj_acc",
    "adj_acc",
    "label_accuracy",
    "confusion_matrix",
    "distributions",
)
REPORTS = {
    "uuas": "tikz",
    "image_examples": "images",
    "write_predictions": "matrices",
    "write_data": "words",
    "confusion_examples": "confusions",
}
PROJECTIONS = {"tsne": "tsne", "pca": "pca", "unproj_tsne": "unprojected_tsne"}


def translated(settings: dict[str, Any], path: Path, options: set[str]) -> dict[str, Any]:
    """A recipe of our own stays as it is. `options` are the command's."""
    if not isinstance(settings.get("dataset"), dict):
        return settings
    try:
        found = _options(settings, path)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: has no usable {error}, as an experiment of the original must. Mend it.") from error
    is_label = found["task"] == "label"
    require(is_label == ("label" in options), f"{path}: is for `wuglab {'label' if is_label else 'structural'}-probe`.")
    if found.get("projections") and "projections" not in options:
        logger.warning("%s: for its plots, run `wuglab syntax-map` with the same --config.", path)
    found = read_recipe(find_recipe("chi2020", Path())) | found
    return {key: value for key, value in found.items() if key in options and value not in (None, [])}


def _options(settings: dict[str, Any], path: Path) -> dict[str, Any]:
    dataset, model, probe, reporting = (settings[key] for key in ("dataset", "model", "probe", "reporting"))
    corpus, keys, methods = dataset["corpus"], dataset.get("keys") or {}, reporting.get("reporting_methods") or []
    unknown = set(methods) - {*ALWAYS_REPORTED, *REPORTS, *PROJECTIONS}
    require(not unknown, f"{path}: there is no reporting method {' or '.join(sorted(unknown))}. Remove it.")
    stored, elmo = dataset.get("embeddings") or {}, model["model_type"].startswith("ELMo")
    files = {own: Path(stored.get("root", ""), stored.get(f"{split}_path", "")) for split, own in SPLITS.items()}
    vectors = [f"{split}={file}" for split, file in files.items() if file.is_file()]
    require(vectors or not elmo, f"{path}: its ELMo vectors are not at {files['train']}. Check embeddings.root.")
    if not vectors:
        logger.warning("%s: its HDF5 files are not there, so the vectors come from the model.", path)
    size = (
        "base-multilingual"
        if str(model.get("multilingual")).lower() == "true"
        else "large"
        if model["hidden_dim"] == "1024"
        else "base"
    )
    names = dataset.get("observation_fieldnames") or []
    return {
        "model_name_or_path": None if elmo else f"google-bert/bert-{size}-cased",
        "baseline": BASELINES[model["model_type"]],
        "layers": [int(model["model_layer"]) + 1],
        "vector_files": vectors,
        "dataset_name": corpus["root"],
        "corpus_files": [
            f"{own}={corpus[f'{split}_path']}" for split, own in SPLITS.items() if f"{split}_path" in corpus
        ],
        "lines_to_skip": ["-".join(own) for own in corpus.get("lines_to_skip") or ()],
        "train_languages": keys.get("train"),
        "eval_languages": keys.get("dev"),
        "eval_splits": ["validation"],
        "per_device_train_batch_size": dataset.get("batch_size"),
        "task": TASKS[probe["task_name"]],
        "label": "role",
        "role_column": names.index("pred") + 1 if "pred" in names else None,
        "ranks": [probe.get("maximum_rank", 128)],
        "psd": probe.get("psd_parameters"),
        "num_train_epochs": (settings.get("probe_training") or {}).get("epochs"),
        "reports": [REPORTS[own] for own in methods if own in REPORTS],
        "projections": [PROJECTIONS[own] for own in methods if own in PROJECTIONS],
        "perplexity": (reporting.get("reporting_settings") or {}).get("ppl"),
        "output_dir": str(Path(reporting.get("root", "outputs"), path.stem)),
    }
