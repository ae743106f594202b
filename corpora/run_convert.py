"""Turn a dataset that wuglab reads into Parquet with features and a card, one config for each language.

    wuglab convert --dataset_name panx/ --output_dir OUT
    wuglab convert --task minimal-pairs --dataset_name zorro/ --suite_format zorro --output_dir OUT

OUT is a dataset for `datasets.load_dataset(OUT, "de")`, and for the task's own command.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Literal

from tqdm.auto import tqdm

from wuglab.data import conversion
from wuglab.data.conversion import Columns
from wuglab.data.corpora import CorpusReader
from wuglab.data.dataset_folder import CARD, DATA, DEFAULT_CONFIG, write_split
from wuglab.data.files import SPLITS, format_suffix
from wuglab.data.suites import PairColumns, SuiteFormat, read_suite
from wuglab.data.tasks.idioms import IdiomReader
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.synthetic import task_sample
from wuglab.data.tasks.tagged import TaggedReader
from wuglab.data.tasks.wic import is_wic, read_wic
from wuglab.data.treebanks import hub_rows
from wuglab.errors import require
from wuglab.options import option
from wuglab.reports.cards import write_dataset_card
from wuglab.results.record import ALL, score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.corpus import CorpusArguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.run import start_run
from wuglab.runs.sets import Reader, SourceArguments, absent_languages, count_unlabelled

DESCRIPTION = """Made by `wuglab convert`, for `wuglab {task}` and `datasets.load_dataset`.

The data stays under its publisher's licence. Credit its authors, and check that you may pass it on."""

Parts = dict[tuple[str, str], Callable[[], Iterable[Any]]]  # By language and split. Each is read when it is needed.


@dataclass
class ConvertArguments(SourceArguments):
    """Data"""

    task: Literal["ner", "slots", "wic", "structural-probe", "idioms", "minimal-pairs", "lm"] | None = option(
        None, "The command that reads the data. Unset: one of the first four, as the files show."
    )
    languages: list[str] | None = option(None, "Unset: all. For data that names no language, the name of its config.")
    suite_format: SuiteFormat | None = option(None, "Of minimal pairs.")
    group_column: str | None = option(None, "Of a text corpus. It is kept as `group`.")

    def only_language(self, default: str = DEFAULT_CONFIG) -> str:
        require(len(self.languages or [default]) == 1, "This data is one config. Give --languages a single name.")
        return (self.languages or [default])[0]


def task_sources(args: ConvertArguments, encoding: str) -> dict[tuple[str, str], list[Source]]:
    sources: dict[tuple[str, str], list[Source]] = {}
    if layout := args.layout(args.task):
        for split in SPLITS:
            found = (layout.find(language, split) for language in args.languages or layout.languages(split))
            sources |= {(name, split): layout.sources(name, split, encoding) for name in filter(None, found)}
        absent = [own for own in args.languages or () if not any(layout.find(own, split) for split in SPLITS)]
        if absent:
            raise absent_languages(layout, absent, SPLITS, "--languages")
    for split in SPLITS:
        if files := args.file_sources(split, encoding):
            sources[args.only_language(), split] = list(files.values())
    require(sources, "There is no data. Give --dataset_name, or files such as --train_file, or try --sample.")
    return sources


def task_parts(args: ConvertArguments, tagged: TaggedReader, encoding: str) -> tuple[Parts, Columns]:
    sources = task_sources(args, encoding)
    if not args.task and is_wic(next(iter(sources.values()))[0]):
        args.task = "wic"
        sources = task_sources(args, encoding)
    if args.task == "structural-probe" or (
        not args.task and format_suffix(next(iter(sources.values()))[0].path) == ".conllu"
    ):
        args.task = "structural-probe"
        trees: Parts = {key: partial(chain.from_iterable, map(hub_rows, files)) for key, files in sources.items()}
        return trees, conversion.treebank_columns()
    readers: dict[str | None, Reader] = {
        "wic": read_wic,
        "idioms": IdiomReader(tagged.text_column, None, tagged.label_column),
    }
    read = readers.get(args.task, tagged)

    def examples(files: list[Source]) -> list[Any]:
        return [example for source in files for example in read(source)]

    parts: Parts = {key: partial(examples, files) for key, files in sources.items()}
    if args.task in readers:
        return parts, conversion.wic_columns() if args.task == "wic" else conversion.idiom_columns()
    progress = tqdm(parts.values(), "Collecting labels", unit="set", disable=None, delay=2)
    columns = conversion.tagged_columns(chain.from_iterable(part() for part in progress))
    has_intents = "intent" in columns.features
    has_labels = has_intents or len(columns.features["ner_tags"].feature.names) > 1
    require(args.task or has_labels, "The data has no tags. Say what it is for with --task, such as --task lm.")
    args.task = args.task or ("slots" if has_intents else "ner")
    return parts, columns


def pair_parts(args: ConvertArguments, columns: PairColumns, encoding: str) -> tuple[Parts, Columns]:
    suites = [args.dataset_name] if args.dataset_name else args.test_file or []
    require(len(suites) == 1, "Name one suite of minimal pairs, as --dataset_name.")
    by_language = args.suite_format == "multiblimp"
    options: dict[str, Any] = {"revision": args.dataset_revision, "encoding": encoding}
    pairs = read_suite(
        suites[0], args.suite_format, columns, languages=args.languages if by_language else None, **options
    )
    usual = (
        None if by_language else args.only_language("en" if args.suite_format in ("zorro", "blimp") else DEFAULT_CONFIG)
    )
    languages: dict[str, list[Any]] = {}
    for pair in pairs:
        languages.setdefault(usual or pair.paradigm, []).append(pair)
    return {(name, "test"): partial(iter, own) for name, own in languages.items()}, conversion.pair_columns()


def text_parts(args: ConvertArguments, text_column: str | None, encoding: str) -> tuple[Parts, Columns]:
    named = CorpusArguments(**{name: getattr(args, name) for name in SourceArguments.__dataclass_fields__})
    corpora = named.corpora(CorpusReader(text_column or "text", args.group_column, encoding))
    require(corpora, "There is no text. Give --train_file or --dataset_name.")
    parts: Parts = {(args.only_language(), split): corpus.read for split, corpus in corpora.items()}
    return parts, conversion.text_columns(grouped=bool(args.group_column))


def main() -> None:
    groups = parse_arguments(__doc__, ConvertArguments, TaggedReader, PairColumns, OutputArguments, RunArguments)
    args, tagged, pair_columns, _, run_args = groups

    with start_run(*groups, writes=[DATA, CARD]) as run:
        if not run.is_main:
            return
        if run_args.sample and not args.dataset_name:
            args.dataset_name = task_sample(args.task if args.task in ("slots", "wic", "idioms") else "ner")
        if args.task == "minimal-pairs" or args.suite_format:
            args.task, (parts, columns) = "minimal-pairs", pair_parts(args, pair_columns, run_args.encoding)
        elif args.task == "lm":
            parts, columns = text_parts(args, tagged.text_column, run_args.encoding)
        else:
            parts, columns = task_parts(args, tagged, run_args.encoding)
        run.settings["task"] = args.task
        for language, _ in parts:
            usable = re.fullmatch(r"\w[\w.-]*", language) and language != ALL
            require(usable, f"{language!r} cannot name a config. Give the files one by one, and a name as --languages.")

        for (language, split), read in tqdm(sorted(parts.items()), "Writing", unit="set", disable=None, delay=2):
            examples = read()
            if isinstance(examples, list):
                count_unlabelled(examples, split, run.results.counts)
            tables = columns.tables(examples)
            if (first := next(tables, None)) is not None:  # A file of MASSIVE need not have every split.
                rows = write_split(run.destination, split, first.schema, chain([first], tables), language)
                run.results.scores.append(score(language, split, "rows", rows, rows))
        require(run.results.scores, "The files hold no examples. Check them.")
        write_dataset_card(run.destination, DESCRIPTION.format(task=args.task), wuglab_task=args.task)


if __name__ == "__main__":
    main()
