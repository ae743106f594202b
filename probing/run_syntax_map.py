"""Draw an interactive map of syntax: each dependency as the vector from its head, in a structural probe's space.

    wuglab syntax-map --config syntax_map --dataset_name ud/ --output_dir OUT
    wuglab syntax-map --probe_name_or_path PROBE --dataset_name ud/ --eval_languages de zh --output_dir OUT

Without a probe it trains one. OUT/map.html needs no network.
"""

import logging
from dataclasses import dataclass
from pathlib import PurePath

from wuglab.data.treebanks import DEPREL, TreeReader
from wuglab.errors import require, require_extra
from wuglab.methods.syntax.projection import PROJECTIONS, differences, lay_out, sample_points
from wuglab.methods.syntax.saving import PROBES
from wuglab.methods.syntax.training import ProbeTraining
from wuglab.methods.syntax.vectors import VectorSettings
from wuglab.options import option, require_at_least
from wuglab.reports.probes import probe_summary
from wuglab.reports.syntax_map import PAGE, POINTS, Dependency, write_map
from wuglab.results.record import PREDICTIONS
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.original_experiments import translated
from wuglab.runs.probes import Bench, ProbeModelArguments, record
from wuglab.runs.run import start_run
from wuglab.runs.treebanks import TreebankArguments

logger = logging.getLogger("wuglab")

MIN_POINTS = 10


@dataclass
class MapArguments:
    """Map"""

    projections: list[str] | None = option(
        None, "The page switches between them. Unset: all three.", choices=PROJECTIONS
    )
    max_points: int = option(100_000, "In all, shared equally among the languages.")
    perplexity: float = option(30.0, "Of t-SNE.")
    title: str | None = option(None, "Of the page. Unset: the model and the layer.")

    def __post_init__(self) -> None:
        require_at_least(MIN_POINTS, self, "max_points")
        require_at_least(1, self, "perplexity")


def main() -> None:
    groups = parse_arguments(
        __doc__,
        *(TreebankArguments, TreeReader, MapArguments, ProbeModelArguments, VectorSettings, ProbeTraining),
        *(OutputArguments, RunArguments),
        translate=translated,
    )
    data, reader, args, model_args, settings, training, output, run_args = groups

    with start_run(*groups, writes=[PAGE, POINTS, PROBES, PREDICTIONS]) as run:
        require_extra("map", "openTSNE", "plotly")
        saved, reader = model_args.saved_probe(settings, reader)
        usable = not saved or (saved.probe.shape.task != "label" and (saved.probe.shape.rank or 0) > 1)
        require(
            usable and settings.baseline != "linear" and min(model_args.ranks) > 1,
            "A map needs a structural probe of rank 2 or more.",
        )
        studies = data.load(reader, run_args, run.results.counts, trains=not model_args.probe_name_or_path)
        layers = model_args.layers or []
        one_probe = len(studies) == len(model_args.ranks) == 1 and len(layers) <= 1 and "all" not in layers
        require(one_probe, "A map is of one probe. Name one layer and one rank, and leave out --sources.")
        # Each language once: its first split that is scored.
        studies = [
            studies[0]._replace(tested=list({own.name: own for own in reversed(studies[0].tested)}.values())[::-1])
        ]
        points = sample_points(studies[0].tested, args.max_points, output.seed)
        require(
            len(points) >= MIN_POINTS,
            f"A map needs {MIN_POINTS} dependencies or more. Give --test_file or --eval_languages.",
        )

        bench = Bench(run, model_args, settings, saved)
        (job,) = bench.plan(studies, lambda study, shape: shape, "distance")
        if not run.is_main:
            return
        result = bench.structural_result(job, training, output.seed)
        assert result.probe

        raw, space = (
            differences(points, bench.vectors, job.shape.layer),
            result.probe.get_parameter("proj").cpu().numpy(),
        )
        layouts = {}
        for name in dict.fromkeys(args.projections or PROJECTIONS):
            logger.info("Laying out %s points by %s.", f"{len(points):,}", name)
            layouts[name] = lay_out(name, raw, space, args.perplexity, output.seed, run.settings["num_threads"])
        trees = ((own.name, own.trees[sentence], word) for own, sentence, word in points)
        dependencies = [
            Dependency(name, tuple(tree.words), word, tree.heads[word], tree.rows[word][DEPREL])
            for name, tree, word in trees
        ]
        title = (
            args.title or f"Syntax in {PurePath(run.results.model or 'stored vectors').name}, layer {job.shape.layer}"
        )

        bench.save_probes([job], [result], training)
        write_map(run.destination, title, dependencies, layouts)
        record(run, [job], [result])
        run.results.counts["points"] = len(points)
        run.summary = f"{probe_summary(run.results.scores)}\n\nOpen {run.output_dir / PAGE}"


if __name__ == "__main__":
    main()
