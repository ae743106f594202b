"""Build the EntityCS corpus: Wikipedia sentences whose linked entities are swapped for their Wikidata labels.

    wuglab entitycs --wikipedia enwiki-pages-articles.xml.bz2 --wikidata latest-all.json.bz2 --output_dir OUT
    wuglab entitycs --wikipedia enwiki-pages-articles.xml.bz2 --label_store OUT/labels.sqlite --languages 39 \\
        --output_dir OUT_39

OUT is a dataset for `load_dataset(OUT, data_dir="data/de")` and `wuglab lm --config entitycs_wep --dataset_name OUT`.
"""

import logging
import shutil
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wuglab.data.cache import digest
from wuglab.data.dataset_folder import CARD, DATA
from wuglab.data.files import existing_file
from wuglab.data.wiki.pages import Site, WikipediaDump
from wuglab.data.wiki.store import ITEMS, REDIRECTS, read_about, write_table
from wuglab.data.wiki.synthetic import dump_sample
from wuglab.data.wiki.wikidata import WikidataDump
from wuglab.errors import require
from wuglab.methods.codeswitch.languages import LabelRules, corpus_code
from wuglab.methods.codeswitch.sentences import SentenceFilters
from wuglab.methods.codeswitch.switching import Switcher
from wuglab.options import as_settings, option, require_at_least
from wuglab.reports.cards import write_dataset_card
from wuglab.results.record import ALL, RESULTS, score, score_table
from wuglab.runs import entitycs as stages
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.output import CHECKPOINT
from wuglab.runs.run import Run, start_run
from wuglab.runs.team import Team

logger = logging.getLogger("wuglab")

STORE, WORK = "labels.sqlite", "checkpoint-0"
STATISTICS = (
    "sentences",
    "words",
    "entities",
    "switched_entities",
    "labels_equal_to_the_text",
    "variant_labels",
    "mul_labels",
)
DESCRIPTION = """Sentences of Wikipedia whose linked entities are swapped for their Wikidata labels, as in
EntityCS (Whitehouse, Christopoulou and Iacobacci, 2022). Made by `wuglab entitycs`; `results.json` has the statistics.

The text is by Wikipedia's contributors, under CC BY-SA 4.0; `page_id` leads to a page's authors. The labels are CC0."""


@dataclass
class DumpArguments:
    """Dumps"""

    wikipedia: list[str] | None = option(None, "The pages-articles XML of one wiki, or its parts: plain or compressed.")
    wikidata: list[str] | None = option(None, "JSON dumps. Not needed with a label store.")
    label_store: str | None = option(None, f"Read if it exists, and else built there. Unset: OUTPUT_DIR/{STORE}.")
    max_languages_per_sentence: int = option(5, "Drawn by --seed, if more have all the labels.")
    resume_from_checkpoint: str | None = option(None, "")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_languages_per_sentence")


def check_store(store: Path, site: Site, rules: LabelRules, dumps: list[WikidataDump]) -> None:
    about, mend = read_about(store), "Name a new --label_store, and give --wikidata."
    require(about.get("site") == site.name, f"{store}: holds the items of {about.get('site')}, not {site.name}. {mend}")
    absent = sorted(rules.needed_codes() - set(about["codes"]))
    require(not absent, f"{store}: was built without the labels of {' '.join(absent)}. {mend}")
    same = not dumps or about["dumps"] == digest([dump.identity() for dump in dumps])
    require(same, f"{store}: was built from other dumps. Leave out --wikidata, or name a new --label_store.")


def build_store(
    team: Team, store: Path, site: Site, rules: LabelRules, dumps: list[WikidataDump], folder: Path
) -> None:
    codes = rules.stored_codes()
    team.spread(
        partial(stages.read_labels, dumps, site.name, codes, folder), "Labels", stages.piece_count(dumps), folder
    )
    if not team.rank:
        pieces = stages.pieces_in(folder)
        found = next(stages.piece_rows(pieces, "items"), None)
        require(found, f"{dumps[0].path}: no item has an article in {site.name}. Name a dump with sitelinks.")
        entities = sum(stages.piece_counts(piece)["entities"] for piece in pieces)
        about = {"site": site.name, "codes": codes, "dumps": digest([dump.identity() for dump in dumps])}
        write_table(store, ITEMS, stages.piece_rows(pieces, "items"), entities=entities, **about)
        shutil.rmtree(folder)


def publish(run: Run, work: Path, store: Path, wanted: list[str]) -> None:
    counts, languages = stages.statistics(work / "shards")
    about = read_about(store)
    run.results.counts.update(
        counts + Counter(wikidata_entities=about["entities"], items_with_an_article=about["rows"])
    )
    for language, own in {**languages, ALL: sum(languages.values(), Counter[str]())}.items():
        run.results.scores += [score(language, "train", name, own[name], own["sentences"]) for name in STATISTICS]
    run.results.counts["languages"] = len(languages)
    run.summary = score_table([row for row in run.results.scores if row["set"] == ALL])
    if absent := sorted(set(wanted) - set(languages)):
        logger.warning("No sentence was switched into %s. Check the codes, and the dumps.", " ".join(absent))
    if (work / DATA).exists():  # A resumed run may have moved it already.
        run.folder.discard(run.output_dir / RESULTS)
        run.folder.discard(run.output_dir / DATA)
        (work / DATA).rename(run.output_dir / DATA)
    write_dataset_card(run.output_dir, DESCRIPTION, license="cc-by-sa-4.0", wuglab_task="lm")
    run.folder.discard(run.output_dir / WORK)


def main() -> None:
    groups = parse_arguments(__doc__, DumpArguments, LabelRules, SentenceFilters, OutputArguments, RunArguments)
    args, rules, filters, output, run_args = groups

    with start_run(*groups, writes=[DATA, CARD, STORE, CHECKPOINT]) as run:
        if run_args.sample:
            sample = dump_sample()
            args.wikipedia, args.wikidata = args.wikipedia or [sample[0]], args.wikidata or [sample[1]]
        require(args.wikipedia, "There is no dump. Give --wikipedia and --wikidata, or try --sample.")
        articles = [WikipediaDump(existing_file(name)) for name in args.wikipedia]
        entities = [WikidataDump(existing_file(name)) for name in args.wikidata or ()]
        site, work = articles[0].site, run.output_dir / WORK
        for dump in articles:
            require(dump.site.name == site.name, f"{dump.path}: is of {dump.site.name}, not {site.name}. Use one wiki.")
        parts = [digest(dump.identity()) for dump in articles]
        require(len(set(parts)) == len(parts), "--wikipedia names a dump twice. Name each part once.")
        store = Path(args.label_store).expanduser() if args.label_store else run.output_dir / STORE
        if args.label_store and store.exists():
            check_store(existing_file(store), site, rules, entities)
            labels = read_about(store)["dumps"]
        else:
            require(
                entities, f"{args.label_store or 'The label store'}: is not there yet. Give --wikidata to build it."
            )
            labels = digest([dump.identity() for dump in entities])

        settings = as_settings(rules, filters) | {"seed": output.seed}
        settings["max_languages_per_sentence"] = args.max_languages_per_sentence
        run.claim({f"--{name}": value for name, value in settings.items()} | {"the digest of --wikidata": labels})
        team = Team(work, run.settings["num_threads"])
        team.meet()

        if not store.exists():
            logger.info("Reading the labels of %s's items.", site.name)
            build_store(team, store, site, rules, entities, work / "labels")
        logger.info("Reading the articles.")
        work /= digest(parts)  # A run that is resumed with a mended dump keeps its labels, and nothing else.
        folder = work / "articles"
        team.spread(
            partial(stages.read_articles, articles, filters, folder), "Articles", stages.piece_count(articles), folder
        )
        pieces, redirects = stages.pieces_in(folder), work / "redirects.sqlite"
        run.results.counts.update(sum(map(stages.piece_counts, pieces), Counter[str]()))
        require(run.results.counts["sentences"], f"No sentence is left ({run.results.count_line()}). Check the dump.")
        if run.is_main and not redirects.exists():
            stages.require_distinct_pages(pieces)
            write_table(redirects, REDIRECTS, stages.piece_rows(pieces, "redirects"))
        team.meet()

        logger.info("Switching %s sentences.", f"{run.results.counts['sentences']:,}")
        draw = {"max_languages": args.max_languages_per_sentence, "seed": output.seed}
        switcher = partial(Switcher, rules=rules, source=corpus_code(site.language), **draw)
        shards = stages.plan_shards(pieces)
        switch = stages.Switching(store, redirects, filters.section_links, switcher, work / "shards", work)
        team.spread(partial(switch, shards), "Switching", len(shards), work / "shards")
        if run.is_main:
            publish(run, work, store, list(rules.chains))


if __name__ == "__main__":
    main()
