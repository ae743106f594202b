"""Test whether metrics prefer a paraphrase to a sentence with the same words and another meaning.

    wuglab metric-adversarial --pairs_file paraphrases.tsv --style freitag --metrics bertscore sbert --output_dir OUT
    wuglab metric-adversarial --triples_file triples.tsv --metrics bertscore --output_dir OUT

freitag permutes the nouns of each pair's first sentence. paws picks from pairs that are labelled 1 or 0.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wuglab.data.files import existing_file
from wuglab.data.sentence_pairs import Pair
from wuglab.data.triples import Scores, Triple, read_triples
from wuglab.errors import require
from wuglab.methods.similarity.adversarial import Span, paws_triples, triple_scores, with_nouns_permuted
from wuglab.methods.similarity.lexical import lex
from wuglab.methods.similarity.parsing import spacy_model
from wuglab.methods.similarity.settings import MetricOptions
from wuglab.methods.text import letters
from wuglab.options import option, require_at_least
from wuglab.reports.metrics import metric_table
from wuglab.reports.tables import as_text
from wuglab.results.record import PREDICTIONS
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.metrics import MetricArguments, PairFileArguments, score_pairs
from wuglab.runs.run import start_run

logger = logging.getLogger(__name__)

TRIPLES, NOUN, PAWS_TRIPLES, PARAPHRASE_QUANTILE = "triples.jsonl", "NN", 300, 0.75


@dataclass
class TripleArguments:
    """Triples"""

    triples_file: str | None = option(None, "A table of anchor, paraphrase and adversary, or a file of the study.")
    style: Literal["freitag", "paws"] = option("freitag", "How triples are built from --pairs_file.")
    min_score: float | None = option(None, "From which a pair is a paraphrase for freitag. Unset: the third quartile.")
    max_triples: int | None = option(None, f"Unset: all, or for paws the {PAWS_TRIPLES} widest gaps in overlap.")
    may_be_empty: bool = option(False, "Pairs that give no triples are no error, so that a sweep goes on.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_triples")


def nouns_of(texts: Sequence[str], language: str, data: PairFileArguments, encoding: str) -> Iterator[list[Span]]:
    if not data.parses_file:
        for document in spacy_model(data.spacy_model(language)).pipe(texts, disable=["parser"]):
            yield [(own.idx, own.idx + len(own)) for own in document if own.tag_ == NOUN and own.is_alpha]
        return
    given = data.given_parses(encoding)
    for text in texts:
        parse, spans, end = given.get(letters(text)), [], 0
        for word, tag in zip(parse.words, parse.tags, strict=True) if parse else ():
            if (start := text.find(word, end)) >= 0:
                end = start + len(word)
                spans += [(start, end)] * (tag == NOUN)
        yield spans


def freitag_triples(
    pairs: list[Pair], args: TripleArguments, data: PairFileArguments, encoding: str, seed: int, counts: Counter[str]
) -> list[Triple]:
    human = [pair.human for pair in pairs if pair.human is not None]
    if human:
        floor = np.quantile(human, PARAPHRASE_QUANTILE) if args.min_score is None else args.min_score
        if args.min_score is None and 2 * sum(own >= floor for own in human) > len(human):  # Many are tied there.
            floor = min((own for own in human if own > floor), default=floor)
        logger.info("Pairs with a score of at least %g are the paraphrases.", floor)
        pairs = [pair for pair in pairs if pair.human is not None and pair.human >= floor]
        counts["pairs_below_min_score"] = len(human) - len(pairs)
    differing = [pair for pair in pairs if letters(pair.candidate) not in ("", letters(str(pair.reference)))]
    counts["pairs_without_two_wordings"], triples = len(pairs) - len(differing), []
    for language in sorted({pair.target_language for pair in differing}):
        own = [(str(pair.reference), pair.candidate) for pair in differing if pair.target_language == language]
        for (anchor, paraphrase), nouns in zip(
            own, nouns_of([one for one, _ in own], language, data, encoding), strict=True
        ):
            if adversary := with_nouns_permuted(anchor, nouns, seed):
                triples.append(Triple(anchor, paraphrase, adversary))
    counts["pairs_without_two_nouns"] = len(differing) - len(triples)
    return triples


def main() -> None:
    groups = parse_arguments(
        __doc__, TripleArguments, PairFileArguments, MetricArguments, MetricOptions, OutputArguments, RunArguments
    )
    args, data, metric_args, options, output, run_args = groups

    with start_run(*groups, writes=[TRIPLES, PREDICTIONS]) as run:
        scorer, scores = metric_args.scorer(options, run_args), Scores()
        require(not (args.triples_file and data.pairs_file), "Give --triples_file or --pairs_file, not both.")
        if args.triples_file:
            triples, scores = read_triples(existing_file(args.triples_file), run_args.encoding)
        else:
            pairs = list(data.read(run_args).values())
            if pairs[0].reference is None:
                triples = []
            elif args.style == "paws":
                require({pair.human for pair in pairs} == {0, 1}, "--style paws needs a column label with 1 and 0.")
                labelled = ((str(pair.reference), pair.candidate, bool(pair.human)) for pair in pairs)
                triples = paws_triples(labelled, args.max_triples or PAWS_TRIPLES)
            else:
                triples = freitag_triples(pairs, args, data, run_args.encoding, output.seed, run.results.counts)
        triples = triples[: args.max_triples]
        if not triples:
            problem = f"There are no triples. They need pairs with a column ref. {run.results.count_line()}"
            require(args.may_be_empty, problem)
            return logger.warning(problem)
        for own in [own for own in scorer.names if own.kind == "column"]:
            logger.warning("%s is a ready column, so it has no scores for the triples.", own.name)
            scorer.names.remove(own)

        language = data.target_language or "en"
        compared = [Pair(text, own.anchor, own.anchor, None, language, language) for own in triples for text in own[1:]]
        scores |= score_pairs(run, scorer, compared) | {
            "lex": [lex(str(own.reference), own.candidate) for own in compared]
        }
        predictions = []
        for name, values in scores.items():
            defined = []
            for number, (triple, one, other) in enumerate(zip(triples, values[::2], values[1::2], strict=False)):
                tally = {}
                if one is not None and other is not None:
                    defined.append((one, other))
                    tally = {"correct": int(one > other), "total": 1}
                figures = {"paraphrase_score": one, "adversary_score": other, "tally": tally}
                predictions.append({"set": name, "id": number, **triple._asdict(), **figures})
            run.results.scores += triple_scores(name, defined)
        run.results.counts["triples"] = len(triples)
        run.save_predictions((own._asdict() for own in triples), TRIPLES)
        run.save_predictions(predictions)
        run.summary = as_text(metric_table(run.results.command, "", run.results.scores))


if __name__ == "__main__":
    main()
