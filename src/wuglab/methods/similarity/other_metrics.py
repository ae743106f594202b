"""Metrics that need no pass of ours: those on the surface, regressors, and other people's."""

import pkgutil
import runpy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wuglab.data.hub import loading
from wuglab.data.sentence_pairs import Pair
from wuglab.errors import InputError, first_line, require
from wuglab.methods.similarity.lexical import bleu1

if TYPE_CHECKING:
    from wuglab.engine.loading import Checkpoint

REGRESSOR_TOKENS, REGRESSOR_BATCH = 128, 32
TOKENIZERS = {"zh": "zh", "ja": "char"}

Values = list[float | None]
Function = Callable[[list[str], list[str]], Sequence[Any]]  # Of the candidates and the other texts.


def surface_scores(kind: str, pairs: Sequence[Pair], others: Sequence[str]) -> Values:
    """From 0 to 1."""
    both = list(zip(pairs, others, strict=True))
    if kind == "bleu1":
        return [bleu1(other.split(), pair.candidate.split()) for pair, other in both]
    from sacrebleu import BLEU, CHRF

    scorers = {
        code: CHRF() if kind == "chrf" else BLEU(effective_order=True, tokenize=TOKENIZERS.get(code, "13a"))
        for code in {pair.target_language for pair in pairs}
    }
    return [scorers[pair.target_language].sentence_score(pair.candidate, [other]).score / 100 for pair, other in both]


def python_function(name: str) -> Function:
    """`file.py:function` or `package.module:function`."""
    file, _, function = name.rpartition(":")
    try:
        return runpy.run_path(file)[function] if Path(file).is_file() else pkgutil.resolve_name(name)
    except (ImportError, AttributeError, KeyError, ValueError) as error:
        raise InputError(f"python:{name}: not found ({first_line(error)}). Write python:FILE.py:FUNCTION.") from error


def evaluate_function(argument: str) -> Function:
    """`MODULE` or `MODULE:KEY`. One that gives a single figure for all pairs is asked about each."""
    import evaluate

    name, _, chosen = argument.partition(":")
    with loading(name, "metric"):
        module = evaluate.load(name)

    def figure(candidates: list[str], references: list[str]) -> Any:
        result = module.compute(predictions=candidates, references=references)
        key = chosen or next((own for own in ("scores", "score") if own in result), None)
        require(
            key in result or (len(result) == 1 and not key), f"Write evaluate:{name}:KEY, with one of {list(result)}."
        )
        return result[key or next(iter(result))]

    def scores(candidates: list[str], references: list[str]) -> Sequence[Any]:
        if isinstance(figure(candidates[:1], references[:1]), list):
            return figure(candidates, references)
        return [figure([one], [other]) for one, other in zip(candidates, references, strict=True)]

    return scores


def regressor_function(checkpoint: "Checkpoint", device: Any) -> Function:
    """BLEURT (Sellam et al., 2020) and its like read the reference first, and at most 128 tokens."""
    import torch
    from transformers import AutoModelForSequenceClassification

    from wuglab.engine.linear import fast_linears

    model, tokenizer = (
        checkpoint.task_model(AutoModelForSequenceClassification, checkpoint.config()),
        checkpoint.tokenizer(),
    )
    require(model.config.num_labels == 1, f"{checkpoint.name}: has several outputs, and is no regressor. Name another.")
    options = {"padding": True, "truncation": True, "max_length": REGRESSOR_TOKENS, "split_special_tokens": True}

    @torch.inference_mode()
    def scores(candidates: list[str], references: list[str]) -> Values:
        pairs, found = list(zip(references, candidates, strict=True)), dict[tuple[str, str], float]()
        distinct = sorted(filter(all, set(pairs)), key=lambda pair: (len(pair[0] + pair[1]), pair))
        for batch in (distinct[at : at + REGRESSOR_BATCH] for at in range(0, len(distinct), REGRESSOR_BATCH)):
            inputs = tokenizer(*map(list, zip(*batch, strict=True)), return_tensors="pt", **options).to(device)
            with fast_linears(model.to(device)):
                found.update(zip(batch, model(**inputs).logits[:, 0].tolist(), strict=True))
        return list(map(found.get, pairs))

    return scores
