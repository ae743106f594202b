"""Collect sentences that hold idioms from any corpus, with inflections, slots and gaps.

    wuglab idiom-corpus --idioms magpie-corpus/ --output_dir OUT
    wuglab idiom-corpus --idioms my_idioms.txt --exclude magpie-corpus/ --train_file news.txt --output_dir OUT

Without a corpus it streams CC-News from the Hub. The sentences of --idioms and --exclude are left out.
"""

import json
import logging
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tqdm.auto import tqdm

from wuglab.data.corpora import CorpusReader
from wuglab.data.dataset_folder import CARD, DATA
from wuglab.data.idiom_corpus import COUNTS, write_sentences
from wuglab.data.idiom_lists import listed_sentences, listed_usages
from wuglab.data.tasks.synthetic_idioms import NEWS, idiom_sample
from wuglab.errors import require
from wuglab.methods.idioms.corpus import CorpusRules, KnownSentences, Sample, Searcher
from wuglab.methods.idioms.matcher import IdiomMatcher
from wuglab.methods.text import text_blocks
from wuglab.options import option, require_at_least, whole_number
from wuglab.reports.cards import write_dataset_card
from wuglab.results.files import write_json
from wuglab.results.record import ALL, score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.corpus import CorpusArguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.output import SCRATCH
from wuglab.runs.run import Run, start_run
from wuglab.runs.team import Team
from wuglab.runs.workers import in_parallel

logger = logging.getLogger(__name__)

CC_NEWS, PARTS = "vblagoje/cc_news", f"{SCRATCH}-parts"
BLOCK_CHARACTERS = 200_000
DESCRIPTION = """Sentences that hold idioms, collected by `wuglab idiom-corpus`. `spans` are the characters of `idioms`.

The text stays under its publishers' copyright. Check that you may pass it on."""


@dataclass
class SearchArguments:
    """Data"""

    idioms: list[str] | None = option(None, "MAGPIE's folder or files, a table with `idiom`, or an idiom on each line.")
    exclude: list[str] | None = option(None, "Further sentences that must stay out: datasets, tables or lines.")
    train_file: list[str] | None = option(None, "The corpus: text, JSON lines, Parquet, CSV or TSV.")
    dataset_name: str | None = option(None, f"In its place: a Hub id or a folder. Unset: {CC_NEWS}.")
    dataset_config_name: str | None = option(None, "A Hub dataset's configuration, or a folder's subfolder.")
    dataset_revision: str | None = option(None, "A branch, tag or commit on the Hub.")
    text_column: str = option("text", "Of a table or dataset.")
    max_passages: int | None = option(None, "Stop after so many lines or rows, such as 1M.", type=whole_number)

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_passages")

    def passages(self, encoding: str) -> Iterator[str]:
        require(not (self.train_file and self.dataset_name), "Give --train_file or --dataset_name, not both.")
        name = None if self.train_file else self.dataset_name or CC_NEWS
        named = CorpusArguments(
            self.train_file, None, None, name, self.dataset_config_name, self.dataset_revision, True
        )
        corpora = named.corpora(CorpusReader(self.text_column, None, encoding))
        require("train" in corpora, f"{name}: has no training text. Name its files with --train_file.")
        return (text for text, _ in islice(corpora["train"].read(), self.max_passages))


def gather(sample: Sample, team: Team, run: Run) -> None:
    """The main process takes in the others' samples."""
    team.meet()
    write_json(run.output_dir / PARTS / f"{team.rank}.json", vars(sample))
    team.meet()
    if run.is_main:
        for rank in range(1, team.ranks):
            sample.merge(Sample.from_json(json.loads((run.output_dir / PARTS / f"{rank}.json").read_bytes())))
        shutil.rmtree(run.output_dir / PARTS)


def main() -> None:
    groups = parse_arguments(__doc__, SearchArguments, CorpusRules, OutputArguments, RunArguments)
    args, rules, output, run_args = groups

    with start_run(*groups, writes=[DATA, CARD, COUNTS]) as run:
        if run_args.sample:
            args.idioms = args.idioms or [str(idiom_sample())]
            args.train_file = args.train_file or (None if args.dataset_name else [str(idiom_sample() / NEWS)])
        require(args.idioms, "There are no idioms. Give --idioms, or try --sample.")
        listed = listed_usages(args.idioms, run_args.encoding)
        known = [*(own.sentence for own in listed), *listed_sentences(args.exclude or (), run_args.encoding)]
        matcher = IdiomMatcher((usage.idiom for usage in listed), rules.max_gap)
        search = Searcher(matcher, KnownSentences(known), rules, output.seed)

        team, sample = Team(run.output_dir / PARTS, run.settings["num_threads"]), Sample(rules.max_per_idiom)
        passages = tqdm(args.passages(run_args.encoding), "Searching", unit="passage", disable=None, delay=2)
        for part in in_parallel(
            search, islice(text_blocks(passages, BLOCK_CHARACTERS), team.rank, None, team.ranks), team.cores
        ):
            sample.merge(part)
        if team.ranks > 1:
            gather(sample, team, run)
        if not run.is_main:
            return

        sentences, kept = sample.sentences(), {idiom: len(sample.lowest(idiom)) for idiom in matcher.idioms}
        run.results.counts.update(
            sample.counts, repeated_or_over_the_cap=sample.counts["usable_sentences"] - len(sentences)
        )
        require(sentences, f"No sentence holds one of the idioms ({run.results.count_line()}). Check the corpus.")
        if absent := [idiom for idiom in matcher.idioms if not kept[idiom]]:
            logger.warning("%d idiom(s) have no sentence, such as %r. %s lists them.", len(absent), absent[0], COUNTS)
        figures = {"sentences": len(sentences), "hits": sample.hits.total(), "idioms_found": len(kept) - len(absent)}
        run.results.scores += [score(ALL, "train", name, value, len(kept)) for name, value in figures.items()]
        by_hits = sorted(kept, key=lambda idiom: -sample.hits[idiom])
        table = [{"idiom": idiom, "hits": sample.hits[idiom], "sentences": kept[idiom]} for idiom in by_hits]

        write_sentences(run.destination, sentences)
        run.save_table(COUNTS, table)
        write_dataset_card(run.destination, DESCRIPTION, wuglab_task="lm")


if __name__ == "__main__":
    main()
