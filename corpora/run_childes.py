"""Turn CHAT transcripts or childes-db tables into a corpus ordered by the child's age.

    wuglab childes --input Brown.zip Providence/ --validation_split_percentage 5 --output_dir OUT
    wuglab childes --config aochildes --input utterances.csv --output_dir OUT

OUT is a dataset for `datasets.load_dataset(OUT)` and `wuglab lm --dataset_name OUT`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm.auto import tqdm

from wuglab.data.childes.database import AgeUnit
from wuglab.data.childes.sources import Source, find_sources
from wuglab.data.dataset_folder import CARD, DATA, write_split
from wuglab.data.synthetic_chat import chat_sample
from wuglab.data.tables import is_table
from wuglab.errors import require
from wuglab.methods.childes.ordering import SCHEMA, AgeOrdered, Part, selected
from wuglab.methods.childes.selection import Selection
from wuglab.methods.childes.statistics import CorpusStatistics
from wuglab.options import option
from wuglab.reports.cards import write_dataset_card
from wuglab.results.record import score_table
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.run import start_run
from wuglab.runs.workers import in_parallel

FILES_AT_ONCE = 8
DESCRIPTION = """Utterances ordered by the target child's age, made by `wuglab childes`. `results.json` has more.

Data from CHILDES (MacWhinney, 2000) stays under TalkBank's licence and ground rules: cite each corpus that you use."""


@dataclass
class ChildesArguments:
    """Transcripts"""

    input: list[str] | None = option(None, "CHAT files, folders and zips of them, and childes-db utterance tables.")
    age_unit: AgeUnit | None = option(None, "Of a table's target_child_age. Unset: days. childesr exports months.")
    validation_split_percentage: float = option(0.0, "Of the transcripts, drawn by --seed.")

    def __post_init__(self) -> None:
        require(
            0 <= self.validation_split_percentage < 100, "--validation_split_percentage must be from 0 to under 100."
        )


def parts_of(sources: list[Source], selection: Selection, encoding: str, age_unit: AgeUnit | None) -> Iterator[Part]:
    return (selected(transcript, selection) for source in sources for transcript in source.read(encoding, age_unit))


def listed(read: Callable[[list[Source]], Iterator[Part]], sources: list[Source]) -> list[Part]:
    return list(read(sources))


def read_parts(sources: list[Source], read: Callable[[list[Source]], Iterator[Part]], cores: int) -> Iterator[Part]:
    """A table may be of any size, so it is not handed between processes."""
    chats = [source for source in sources if not is_table(source.path)]
    blocks = [chats[start : start + FILES_AT_ONCE] for start in range(0, len(chats), FILES_AT_ONCE)]
    for parts in tqdm(in_parallel(partial(listed, read), blocks, cores), "Reading", len(blocks), disable=None, delay=2):
        yield from parts
    yield from read([source for source in sources if is_table(source.path)])


def main() -> None:
    groups = parse_arguments(__doc__, ChildesArguments, Selection, OutputArguments, RunArguments)
    args, selection, output, run_args = groups

    with start_run(*groups, writes=[DATA, CARD]) as run, TemporaryDirectory() as scratch:
        if not run.is_main:  # It uses all of its machine's cores.
            return
        require(args.input or run_args.sample, "There are no transcripts. Give --input, or try --sample.")
        counts = run.results.counts
        sources = find_sources(args.input or [chat_sample()], counts)
        counts["files_read"] = len(sources)
        read = partial(parts_of, selection=selection, encoding=run_args.encoding, age_unit=args.age_unit)
        parts = read_parts(sources, read, run.settings["num_threads"])
        corpus = AgeOrdered(parts, Path(scratch, "utterances.arrow"), counts)

        selection.warn_of_roles(corpus.roles)
        dropped = ", ".join(f"{name} {count:,}" for name, count in counts.items() if name.startswith("dropped_"))
        require(corpus.entries, f"No utterance is left ({dropped or 'none was read'}). Check the input and filters.")
        splits = corpus.splits(args.validation_split_percentage / 100, output.seed)

        statistics = CorpusStatistics()
        for split, names in splits.items():
            write_split(run.destination, split, SCHEMA, statistics.counting(split, corpus.tables(names)))
        write_dataset_card(run.destination, DESCRIPTION, "-".join(selection.languages or ()).lower(), wuglab_task="lm")
        run.results.scores += statistics.scores()
        overall = [row for row in run.results.scores if row["level"] == "overall"]
        counts["utterances_kept"] = sum(row["value"] for row in overall if row["metric"] == "utterances")
        run.summary = score_table(overall)


if __name__ == "__main__":
    main()
