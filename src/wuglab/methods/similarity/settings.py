"""Which metrics there are, how they are named, and their options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from wuglab.errors import did_you_mean, require
from wuglab.options import option, require_at_least, require_choices

MBERT, BERT, GPT2 = "google-bert/bert-base-multilingual-cased", "google-bert/bert-base-uncased", "openai-community/gpt2"
# Each name's kind, and the model that the study used.
PRESETS = {
    "bertscore": ("bertscore", MBERT),
    "moverscore": ("moverscore", "distilbert/distilbert-base-uncased"),
    "xmoverscore": ("xmoverscore", MBERT),
    "sbert_wk": ("sbert_wk", BERT),
    "bert_mean": ("bert_mean", BERT),
    "sbert": ("embedding", "sentence-transformers/bert-base-nli-mean-tokens"),
    "msbert": ("embedding", "sentence-transformers/stsb-xlm-r-multilingual"),
    "labse": ("embedding", "sentence-transformers/LaBSE"),
    "muse": ("embedding", "sentence-transformers/distiluse-base-multilingual-cased-v2"),
    "bleurt": ("regressor", "Elron/bleurt-base-128"),
    **{
        name: (name, "") for name in ("bleu", "chrf", "bleu1", "embedding", "regressor", "evaluate", "python", "column")
    },
}
WITHOUT_ARGUMENT = ("bleu", "chrf", "bleu1")
ON_AN_ENCODER = ("bertscore", "moverscore", "xmoverscore", "sbert_wk", "bert_mean", "embedding")
FACTORS = ("sem", "syn", "lex", "mor")
RESERVED = ("id", "src", "mt", "ref", "system", "lp", "set", "tally", "all", "score", *FACTORS)


class MetricName(NamedTuple):
    name: str
    kind: str
    argument: str  # A model, module, function or column.


@dataclass(frozen=True)
class MetricOptions:
    """Metrics"""

    against: Literal["reference", "source"] | None = option(None, "Unset: the reference, if there is one.")
    bertscore_layer: int | None = option(None, "0 is the embeddings. Unset: the model's usual one.")
    bertscore_part: Literal["f1", "precision", "recall"] = option("f1", "Which figure is the score.")
    bertscore_baseline: float = option(0.0, "b, to rescale as (x - b) / (1 - b).")
    idf: bool = option(False, "Weigh tokens in BERTScore and MoverScore. A score then depends on the other pairs.")
    moverscore_form: Literal["inverse", "difference"] = option("inverse", "1 / (1 + d), or 1 - d.")
    ngram: int = option(1, "Tokens in a unit of MoverScore and XMoverScore.")
    map_file: str | None = option(None, "XMoverScore's map of source vectors, as --parallel_file wrote it.")
    remapping: Literal["clp", "umd"] = option("clp", "Which of that file's two maps.")
    language_model: str = option(GPT2, "Of XMoverScore's LM term.")
    lm_weight: float = option(0.1, "Of that term. 0 leaves it out.")

    def __post_init__(self) -> None:
        require_choices(self)
        require_at_least(1, self, "ngram")
        require_at_least(0, self, "bertscore_layer", "lm_weight")
        require(self.bertscore_baseline < 1, "--bertscore_baseline must be below 1.")


def metric_names(entries: Sequence[str], encoder: str | None = None) -> list[MetricName]:
    """Each entry is [NAME=]METRIC[:ARGUMENT]. `encoder` replaces the presets' own."""
    found = []
    for entry in entries:
        parts = re.fullmatch(r"(?:([\w.-]+)=)?(\w+)(?::(.+))?", entry)
        name, preset, argument = (parts[1], parts[2].lower(), parts[3]) if parts else (None, entry, None)
        hint = did_you_mean(preset, PRESETS) or f" There are {', '.join(PRESETS)}."
        require(preset in PRESETS, f"There is no metric {entry!r}.{hint}")
        kind, usual = PRESETS[preset]
        argument = argument or (encoder if kind in ON_AN_ENCODER else None) or usual
        require(argument or kind in WITHOUT_ARGUMENT, f"Write the metric as {preset}:NAME.")
        own = (
            preset
            if usual or kind in WITHOUT_ARGUMENT
            else re.split("[/:]", argument.rstrip("/"))[-1].removesuffix(".py")
        )
        found.append(MetricName(name or own, kind, argument))
    names = [*RESERVED, *(own.name.lower() for own in found)]
    for own in found:
        require(names.count(own.name.lower()) == 1, f"The name {own.name} is taken. Write the metric as NAME=METRIC.")
    return found
