"""Hold metrics and their ensembles against the human judgements of WMT17 to WMT20.

    wuglab metric-wmt --dataset_name wmt17/ --metrics chrf bertscore --ensembles chrf+bertscore --output_dir OUT
    wuglab metric-wmt --dataset_name wmt17/ --scores_file OUT/metric-scores.tsv --search_size 3 --output_dir BEST

A search chooses each language pair's ensemble on the other pairs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from wuglab.data.files import existing_file
from wuglab.data.synthetic_pairs import WMT, pair_sample
from wuglab.data.wmt import Judgements, Key, WmtFolder
from wuglab.errors import require
from wuglab.methods.similarity.regression import ensemble
from wuglab.methods.similarity.settings import MetricOptions
from wuglab.methods.similarity.wmt import Judge, columns_of, held_out_ensembles
from wuglab.options import option, require_at_least
from wuglab.reports.metrics import metric_table
from wuglab.reports.tables import as_text
from wuglab.results.record import ALL, Score, score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.metrics import MetricArguments, score_pairs
from wuglab.runs.run import start_run

TABLE, SEARCHED = "metric-scores.tsv", "searched"


@dataclass
class WmtArguments:
    """WMT"""

    dataset_name: str | None = option(None, "A folder or Hub dataset of judgements, and of texts or scores.")
    dataset_revision: str | None = option(None, "A branch, tag or commit on the Hub.")
    testset: str = option("newstest", "Its name, or how that begins.")
    language_pairs: list[str] | None = option(None, "Such as de-en. Unset: all that are judged.")
    level: Literal["both", "segment", "system"] = option("both", "With segment, only judged outputs are scored.")
    scores_file: list[str] | None = option(None, f"Ready scores. Unset: the folder's files named like {TABLE}.")
    ensembles: list[str] | None = option(None, "Each written as a+b: the mean of their z-scores.")
    search_size: int | None = option(None, "Search for the best ensemble of up to so many metrics.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "search_size")

    def judgements(self, folder: WmtFolder) -> dict[str, Judgements]:
        found = folder.judgements()
        for lp in self.language_pairs or ():
            require(lp in found, f"--language_pairs {lp}: there are judgements for {' '.join(found)} only.")
        for own in found.values():
            own.systems = {} if self.level == "segment" else own.systems
            own.segments, own.rankings = ([], []) if self.level == "system" else (own.segments, own.rankings)
        chosen = {lp: found[lp] for lp in self.language_pairs or sorted(found) if found[lp] != Judgements()}
        require(chosen, f"There are no judgements at --level {self.level}. Leave that flag out.")
        return chosen


def judged_keys(lp: str, own: Judgements) -> set[Key]:
    segments = {(lp, system, sid) for systems, sid, _ in own.segments for system in systems}
    return segments | {(lp, system, sid) for sid, *systems in own.rankings for system in systems}


def means(rows: Sequence[Score]) -> Iterator[Score]:
    """Undefined if any language pair's is, so that all metrics' means are over the same pairs."""
    for name, metric in dict.fromkeys((row["method"], row["metric"]) for row in rows):
        own = [row for row in rows if (row["method"], row["metric"]) == (name, metric)]
        values = [row["value"] for row in own]
        yield score(
            ALL, "test", metric, None if None in values else fmean(values), sum(row["n"] for row in own), method=name
        )


def main() -> None:
    groups = parse_arguments(__doc__, WmtArguments, MetricArguments, MetricOptions, OutputArguments, RunArguments)
    args, metric_args, options, _, run_args = groups

    with start_run(*groups, writes=[TABLE]) as run:
        require(args.dataset_name or run_args.sample, "There is no data. Give --dataset_name, or try --sample.")
        folder = WmtFolder(
            args.dataset_name or pair_sample(WMT), args.testset, run_args.encoding, args.dataset_revision
        )
        judgements, scorer = args.judgements(folder), metric_args.scorer(options, run_args)
        ready = folder.scores([*map(existing_file, args.scores_file or ())] or folder.named(rf"{TABLE}$"))
        scores = {name: {key: own[key] for key in own if key[0] in judgements} for name, own in ready.items()}
        names = [*scores, *(own.name for own in scorer.names)]
        require(names, "There are no metrics. Give --metrics or --scores_file.")
        for name in (member for own in args.ensembles or () for member in own.split("+")):
            require(name in names, f"--ensembles: there is no {name!r} among {', '.join(names)}.")
        require(not args.search_size or len(judgements) > 1, "--search_size needs two or more language pairs.")

        if scorer.names:
            wanted = {key for lp, own in judgements.items() for key in judged_keys(lp, own)}
            texts = (item for lp in judgements for item in folder.texts(lp))
            pairs = {key: pair for key, pair in texts if key in wanted or key[1] in judgements[key[0]].systems}
            require(pairs, f"{folder.folder}: has no outputs of the judged systems and segments. Give --scores_file.")
            for name, values in score_pairs(run, scorer, list(pairs.values())).items():
                scores[name] = {key: value for key, value in zip(pairs, values, strict=True) if value is not None}

        places, columns = columns_of(scores)
        judges = [Judge(lp, own, places) for lp, own in judgements.items()]
        best = held_out_ensembles(judges, columns, args.search_size) if args.search_size else {}
        columns |= {name: ensemble(name, columns) for name in args.ensembles or ()}
        rows = [row for judge in judges for name, column in columns.items() for row in judge.scores(name, column)]
        for judge in judges if best else ():
            rows += (
                row | {"members": best[judge.lp]} for row in judge.scores(SEARCHED, ensemble(best[judge.lp], columns))
            )
        run.results.scores += [*rows, *(means(rows) if len(judges) > 1 else ())]
        run.results.counts["judgements_without_scores"] = sum(row["unmatched"] for row in rows)

        header = ["metric", "lp", "testset", "system", "sid", "score"]
        lines = (
            (name, lp, folder.testset, *rest, value)
            for name, own in scores.items()
            for (lp, *rest), value in own.items()
        )
        run.save_table(TABLE, (dict(zip(header, line, strict=True)) for line in lines), header)
        chosen = "".join(f"\n{lp}: {SEARCHED} is {name}" for lp, name in best.items())
        run.summary = as_text(metric_table(run.results.command, "", run.results.scores)) + "\n" * bool(best) + chosen


if __name__ == "__main__":
    main()
