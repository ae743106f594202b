"""Turn text or a table into a table of words with their surprisal.

    wuglab surprisal --model_name_or_path openai-community/gpt2 --test_file stimuli.csv --output_dir OUT

OUT/words.csv has a row per word, with the other columns of your table beside it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from wuglab.data.items import Item, read_items
from wuglab.data.synthetic import sample
from wuglab.errors import require
from wuglab.methods.grammar.methods import ModelMethod
from wuglab.options import option
from wuglab.results.record import ALL, PREDICTIONS, Score, score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments, ScorerArguments
from wuglab.runs.run import start_run

WORDS = "words.csv"
COLUMNS = ("set", "id", "position", "word", "surprisal", "tokens")


@dataclass
class SurprisalArguments:
    """Surprisal"""

    test_file: list[str] | None = option(None, "A text a line, or a table: CSV, TSV, JSON lines or Parquet.")
    text_column: str = option("text", "Of a table.")
    prefix_column: str | None = option(None, "Context that stands before the text and is not scored.")
    method: ModelMethod | None = option(None, "Unset: pll or causal, as suits the model.")
    unit: Literal["bits", "nats"] = option("bits", "Of surprisal.")


def own_name(column: str) -> str:
    """A user's column keeps its name unless one of ours has it."""
    return f"input_{column}" if column.removeprefix("input_") in COLUMNS else column


def word_rows(items: Sequence[Item], predictions: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for item, prediction in zip(items, predictions, strict=True):
        extra = {own_name(column): cell for column, cell in item.columns.items()}
        for position, word in enumerate(prediction["words"]):
            yield {"set": item.set, "id": item.id, "position": position, **word, **extra}


def mean_surprisals(predictions: Sequence[dict[str, Any]], method: str) -> list[Score]:
    rows = []
    for name in dict.fromkeys(prediction["set"] for prediction in predictions):
        tallies = [prediction["tally"] for prediction in predictions if prediction["set"] == name]
        total, words = (sum(tally[key] for tally in tallies) for key in ("surprisal", "words"))
        rows.append(score(name, "test", "surprisal", total / words if words else None, words, method=method))
    values = [row["value"] for row in rows]
    mean = None if None in values else sum(values) / len(values)
    return [*rows, score(ALL, "test", "surprisal", mean, sum(row["n"] for row in rows), method=method)]


def main() -> None:
    groups = parse_arguments(__doc__, SurprisalArguments, ScorerArguments, OutputArguments, RunArguments)
    args, model_args, _, run_args = groups

    with start_run(*groups, writes=[PREDICTIONS, WORDS]) as run:
        require(args.test_file or run_args.sample, "There is no text. Give --test_file, or try --sample.")
        files = args.test_file or [sample().sentences]
        items = read_items(files, args.text_column, args.prefix_column, run_args.encoding)

        scorer = model_args.load_scorer()
        method = run.settings["method"] = scorer.checked_method(args.method)
        texts, prefixes = [item.text for item in items], [item.prefix for item in items]
        scored = scorer.word_score(
            texts, prefixes=prefixes, method=method, surprisal=True, base_two=args.unit == "bits"
        )

        predictions = []
        for item, words in zip(items, scored, strict=True):
            values = [word.score for word in words if word.score is not None]
            run.results.counts["unscored_words"] += len(words) - len(values)
            predictions.append(
                {
                    "set": item.set,
                    "id": item.id,
                    "method": method,
                    **({"prefix": item.prefix} if item.prefix else {}),
                    "text": item.text,
                    "words": [{"word": word, "surprisal": value, "tokens": tokens} for word, value, tokens in words],
                    "tally": {"surprisal": math.fsum(values), "words": len(values)},
                }
            )
        run.save_predictions(predictions)
        extra = dict.fromkeys(own_name(column) for item in items for column in item.columns)
        run.save_table(WORDS, word_rows(items, predictions), [*COLUMNS, *extra])
        run.results.scores += mean_surprisals(predictions, method)
        run.results.counts.update(scorer.coverage([f"{item.prefix} {item.text}".strip() for item in items]))


if __name__ == "__main__":
    main()
