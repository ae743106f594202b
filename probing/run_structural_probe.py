"""Train and score structural probes: tree distances, depths or labelled trees in a model's word vectors.

    wuglab structural-probe --model_name_or_path google-bert/bert-base-multilingual-cased --dataset_name ud/ \\
        --train_languages en --eval_languages en de fr --layers 6 7 8 --output_dir OUT
    wuglab structural-probe --baseline linear --test_file de_gsd-ud-test.conllu --output_dir OUT

--config also takes an experiment file of the original (Hewitt and Manning, 2019; Chi, Hewitt and Manning, 2020).
"""

from dataclasses import dataclass, replace
from typing import Literal
from zlib import crc32

from wuglab.data.treebanks import TreeReader
from wuglab.errors import require
from wuglab.methods.syntax.probes import ProbeShape
from wuglab.methods.syntax.saving import PROBES
from wuglab.methods.syntax.sources import source_scores
from wuglab.methods.syntax.structure import linear_baseline, relation_classes
from wuglab.methods.syntax.training import ProbeTraining
from wuglab.methods.syntax.vectors import VectorSettings
from wuglab.options import option, require_at_least
from wuglab.reports.probes import probe_summary
from wuglab.results.record import PREDICTIONS
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.original_experiments import translated
from wuglab.runs.probe_reports import REPORTS, write_reports
from wuglab.runs.probes import Bench, Job, ProbeModelArguments, Result, record
from wuglab.runs.run import start_run
from wuglab.runs.treebanks import Study, TreebankArguments


@dataclass
class StructureArguments:
    """Structural probe"""

    task: Literal["distance", "depth", "labelled"] = option(
        "distance", "labelled adds relations and heads, as DepProbe does."
    )
    psd: bool = option(True, "If false, a full matrix that may give negative distances. It has no rank.")
    relation_layer: int | None = option(None, "Of a labelled probe's relations. Unset: the one above its distances'.")
    linear_chain: bool = option(False, "The linear baseline joins all neighbours, punctuation too, as in Chi et al.")
    reports: list[str] | None = option(
        None, "More files for each probe and set.", choices=["tikz", "images", "matrices", "words"]
    )

    def __post_init__(self) -> None:
        require_at_least(0, self, "relation_layer")


def main() -> None:
    groups = parse_arguments(
        __doc__,
        *(TreebankArguments, TreeReader, StructureArguments, ProbeModelArguments, VectorSettings, ProbeTraining),
        *(OutputArguments, RunArguments),
        translate=translated,
    )
    data, reader, args, model_args, settings, training, output, run_args = groups

    with start_run(*groups, writes=[PREDICTIONS, PROBES, REPORTS]) as run:
        linear, (saved, reader) = settings.baseline == "linear", model_args.saved_probe(settings, reader)
        require(
            not linear or args.task != "labelled", "The linear baseline has no relations. Leave out --task labelled."
        )
        require(not saved or saved.probe.shape.task != "label", "That is a label probe. Use `wuglab label-probe`.")
        require(not linear or set(args.reports or ()) <= {"tikz"}, "The linear baseline's only report is tikz.")
        studies = data.load(reader, run_args, run.results.counts, trains=not (linear or model_args.probe_name_or_path))
        bench = None if linear else Bench(run, model_args, settings, saved)

        def shape_of(study: Study, shape: ProbeShape) -> ProbeShape:
            shape = shape if args.psd else replace(shape, rank=None)
            if args.task != "labelled" or not bench:
                return shape
            layer = (
                min(shape.layer + bool(shape.layer), bench.vectors.depth)
                if args.relation_layer is None
                else args.relation_layer
            )
            require(
                bench.vectors.first_layer <= layer <= bench.vectors.depth,
                f"--relation_layer {layer}: there is no such layer.",
            )
            return replace(shape, classes=relation_classes(study.train), relation_layer=layer)

        def work(job: Job) -> Result:
            assert bench
            # From one start, the languages' subspaces would seem closer than their data makes them.
            seed = output.seed + crc32(job.study.source.encode()) * (data.sources in ("each", "own"))
            return bench.structural_result(job, training, seed)

        if bench:
            jobs = bench.plan(studies, shape_of, args.task)
            results = bench.work_through(jobs, work)
        else:
            jobs = [
                Job(
                    studies[0],
                    ProbeShape(args.task, 0, 0, None),
                    {"method": "linear_chain" if args.linear_chain else "linear"},
                )
            ]
            results = [
                Result(outcomes=[linear_baseline(own, args.task, args.linear_chain) for own in studies[0].tested])
            ]

        if run.is_main:
            if bench:
                bench.save_probes(jobs, results, training)
            write_reports(run.destination, args.reports or (), jobs, results, bench.vectors if bench else None)
            record(run, jobs, results)
            if data.sources in ("each", "own"):
                probes = [(job.keys, result.probe) for job, result in zip(jobs, results, strict=True) if result.probe]
                run.results.scores += source_scores(probes, run.results.scores)
            run.summary = probe_summary(run.results.scores)


if __name__ == "__main__":
    main()
