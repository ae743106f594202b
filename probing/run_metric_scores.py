"""Score pairs of sentences by similarity metrics and by four linguistic factors.

    wuglab metric-scores --pairs_file pairs.tsv --metrics bertscore moverscore sbert --output_dir OUT
    wuglab metric-regression --scores_file OUT/scores.csv --output_dir WEIGHTS

The factors are SEM (the human score), SYN, LEX and MOR, after Kaster, Zhao and Eger (2021).
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from wuglab.data.files import existing_file
from wuglab.data.sentence_pairs import SCORES, Pair, read_pairs
from wuglab.errors import require
from wuglab.methods.similarity.regression import pearson
from wuglab.methods.similarity.scorer import MetricScorer
from wuglab.methods.similarity.settings import MetricOptions
from wuglab.options import option
from wuglab.reports.metrics import metric_table
from wuglab.reports.tables import as_text
from wuglab.results.record import PREDICTIONS, score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.factors import LEXICON, TRANSLATIONS, VECTORS, FactorArguments, Factors
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.metrics import MetricArguments, PairFileArguments, score_pairs
from wuglab.runs.run import Run, start_run

TRANSLATED, MAP = "pairs.jsonl", "map.safetensors"


@dataclass
class AcrossArguments:
    """Across languages"""

    parallel_file: str | None = option(
        None, f"A table of src and its translation, to fit and save XMoverScore's {MAP}."
    )
    translate_to: str | None = option(
        None, f"Score nothing, but write {TRANSLATED}, with ref translated into this language."
    )


def columns_of(pair: Pair) -> dict[str, Any]:
    texts = {"src": pair.source, "mt": pair.candidate, "ref": pair.reference}
    named = texts | {name: pair.row.label(name) for name in ("system", "lp")}
    return {name: text for name, text in named.items() if text is not None}


def translate_pairs(
    run: Run, pairs: Sequence[Pair], language: str, args: FactorArguments, scorer: MetricScorer
) -> None:
    require(pairs[0].reference is not None, "--translate_to translates the column ref or sentence1. Add it.")
    known = args.translate(scorer, (str(pair.reference) for pair in pairs))
    rows = (
        {
            "src": known[str(own.reference)],
            "mt": own.candidate,
            "score": own.human,
            "lp": f"{language}-{own.target_language}",
        }
        for own in pairs
    )
    run.save_predictions(rows, TRANSLATED)


def fit_map(run: Run, name: str, encoding: str, scorer: MetricScorer, path: Path) -> None:
    from wuglab.engine.states import TokenStates
    from wuglab.methods.similarity.remapping import fit_maps, save_maps

    models = {own.argument for own in scorer.names if own.kind == "xmoverscore"}
    require(
        len(models) == 1 and not scorer.options.map_file, "--parallel_file needs one xmoverscore, and no --map_file."
    )
    pairs = read_pairs(existing_file(name), None, encoding, None, None)
    require(pairs[0].source is not None, f"{name}: has no column src. Name the columns src and mt.")
    checkpoint = scorer.checkpoint(models.pop())
    encoder = TokenStates(checkpoint.encoder().to(scorer.own_device()), checkpoint.tokenizer())
    texts = [(str(own.source), own.reference or own.candidate) for own in pairs]
    maps, run.results.counts["aligned_words"] = fit_maps(encoder, texts)
    save_maps(maps, encoder.model, path)
    scorer.options = replace(scorer.options, map_file=str(path))


def main() -> None:
    groups = parse_arguments(
        __doc__,
        PairFileArguments,
        MetricArguments,
        MetricOptions,
        FactorArguments,
        AcrossArguments,
        OutputArguments,
        RunArguments,
    )
    data, metric_args, options, factor_args, across, output, run_args = groups

    writes = [SCORES, PREDICTIONS, VECTORS, LEXICON, TRANSLATIONS, TRANSLATED, MAP]
    with start_run(*groups, writes=writes) as run, TemporaryDirectory() as scratch:
        with_scores = "sem" in map(str.lower, factor_args.factors or ["sem"])
        numbered, scorer = data.read(run_args, with_scores), metric_args.scorer(options, run_args)
        pairs = list(numbered.values())
        run.results.counts["pairs"] = len(pairs)
        if across.translate_to:
            return translate_pairs(run, pairs, across.translate_to, factor_args, scorer)

        factors = Factors(factor_args, data, pairs, scorer, run_args.encoding, output.seed, run.settings["num_threads"])
        require(factors.names or scorer.names, "There is nothing to compute. Give --metrics.")
        for own in scorer.names:
            scorer.others(pairs, own.kind)
        columns = factors.compute() if run.is_main else {}
        run.results.counts.update({f"missing_{name}": values.count(None) for name, values in columns.items()})
        if across.parallel_file:
            fit_map(run, across.parallel_file, run_args.encoding, scorer, Path(scratch, MAP))
            factors.savers[MAP] = lambda path: shutil.copyfile(Path(scratch, MAP), path)
        columns |= score_pairs(run, scorer, pairs)
        if not run.is_main:
            return None

        for name, values in columns.items():
            defined = [value for value in values if value is not None]
            run.results.scores.append(score(name, "test", "mean", fmean(defined) if defined else None, len(defined)))
            if "sem" in columns and name != "sem":
                run.results.scores.append(score(name, "test", "pearson", *pearson(values, columns["sem"])))
        rows = [
            {"id": number, **columns_of(pair), **{name: values[at] for name, values in columns.items()}}
            for at, (number, pair) in enumerate(numbered.items())
        ]
        run.save_predictions({"set": row.get("lp", "pairs"), **row, "tally": {}} for row in rows)
        run.save_table(SCORES, rows)
        for name, save in factors.savers.items():
            save(run.destination / name)
        run.summary = as_text(metric_table(run.results.command, "", run.results.scores))


if __name__ == "__main__":
    main()
