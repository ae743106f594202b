"""The steps that the scripts of syntactic probes share: vectors, a job for each probe, and its rows and files."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from accelerate.utils import gather_object

from wuglab.data.files import existing_file
from wuglab.data.treebanks import TreeReader
from wuglab.engine.loading import Checkpoint
from wuglab.engine.processes import Workers
from wuglab.errors import require
from wuglab.methods.syntax.metrics import Figure, Outcome, pooled
from wuglab.methods.syntax.probes import Probe, ProbeShape
from wuglab.methods.syntax.saving import PROBES, SavedProbe, original_probe
from wuglab.methods.syntax.structure import evaluate, tree_examples
from wuglab.methods.syntax.training import ProbeTraining
from wuglab.methods.syntax.trees import TreeSet
from wuglab.methods.syntax.vectors import ModelVectors, Vectors, VectorSettings, chosen_layers
from wuglab.options import option
from wuglab.results.record import ALL, POOLED, Score, score
from wuglab.runs.flags import DeviceModelArguments
from wuglab.runs.resources import join_processes
from wuglab.runs.run import Run
from wuglab.runs.treebanks import Study, by_split

logger = logging.getLogger(__name__)


@dataclass
class ProbeModelArguments(DeviceModelArguments):
    """Model and probe"""

    layers: list[str] | None = option(
        None, "A probe for each, or all. 0 is the embeddings. Unset: 7 of 12, or in proportion."
    )
    ranks: list[int] | None = option(None, "A probe for each. Unset: 128.")
    probe_name_or_path: str | None = option(None, "A saved probe or a predictor.params, to use in place of training.")
    probe_revision: str | None = option(None, "Its branch, tag or commit on the Hub.")
    vector_files: list[str] | None = option(
        None, "SPLIT=FILE: HDF5 vectors. Name the model too if they are of subwords."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require(min(self.ranks or [1]) >= 1, "--ranks must be at least 1.")
        self.ranks = sorted(set(self.ranks or [128]))

    def saved_probe(self, settings: VectorSettings, reader: TreeReader) -> tuple[SavedProbe | None, TreeReader]:
        """One of ours knows its model and settings, and how its trees were read."""
        name = self.probe_name_or_path
        if not name or Path(name).expanduser().is_file():
            return None, reader
        saved = SavedProbe.load(name, self.probe_revision)
        layer, baseline = saved.probe.shape.layer, saved.vectors.baseline
        require(self.layers in (None, [str(layer)]), f"{name}: reads layer {layer}. Give that as --layers, or none.")
        require(
            settings.baseline in (None, baseline), f"{name}: was not trained on that --baseline. Train one that is."
        )
        merges = saved.training.get("merge_multiword_tokens") or reader.merge_multiword_tokens
        return saved, replace(reader, merge_multiword_tokens=merges)


class Job(NamedTuple):
    study: Study
    shape: ProbeShape
    keys: dict[str, Any]  # What tells its rows from the other probes'.

    @property
    def name(self) -> str:
        parts = (str(value) if key in ("source", "method") else f"{key}-{value}" for key, value in self.keys.items())
        return re.sub(r"[^\w+.-]", "_", "_".join(parts))[-120:]


@dataclass
class Result:
    """Of a job. It passes between processes, so it holds no trees or vectors."""

    probe: Probe | None = None
    epoch: int | None = None
    outcomes: list[Outcome] = field(default_factory=list)  # For each tested set.
    figures: list[list[Figure]] = field(default_factory=list)  # Beside those of each outcome.
    scores: list[Score] = field(default_factory=list)  # Of the probe as a whole.


class Bench:
    """The vectors of a run, and the probe that was named, if any."""

    def __init__(self, run: Run, args: ProbeModelArguments, settings: VectorSettings, saved: SavedProbe | None) -> None:
        self.run, self.args, self.saved, self.seed = run, args, saved, saved.seed if saved else run.settings["seed"]
        self.device, self.workers = join_processes(args.use_cpu), Workers(shared=True)
        self.model = {
            "name": args.model_name_or_path,
            "revision": args.model_revision,
            "tokenizer": args.tokenizer_name,
        }
        if saved:
            settings, self.model = saved.vectors, self.model if args.model_name_or_path else saved.model
            shape = saved.probe.shape
            run.settings.update(asdict(settings), task=shape.task, layers=[str(shape.layer)], ranks=[shape.rank])
            run.settings["merge_multiword_tokens"] |= saved.training.get("merge_multiword_tokens", False)
        run.results.model = self.model["name"]
        checkpoint = Checkpoint(str(self.model["name"]), self.model["revision"], args.trust_remote_code)
        self.vectors: Vectors
        if files := by_split(args.vector_files, "--vector_files"):
            from wuglab.methods.syntax.stored_vectors import StoredVectors

            named = self.model["tokenizer"] or self.model["name"]
            tokenizer = replace(checkpoint, name=named).tokenizer() if named else None
            self.vectors = StoredVectors(
                {split: existing_file(own) for split, own in files.items()}, tokenizer, settings, self.seed
            )
            self.model = self.model | {"name": None, "tokenizer": named}  # The files may be of other weights.
        else:
            require(self.model["name"], "--model_name_or_path is required. Name a folder or a Hub id.")
            options = self.device, self.model["tokenizer"], args.fast_path, args.batch_tokens
            self.vectors = ModelVectors(checkpoint, settings, self.seed, *options)
            if (folder := Path(str(self.model["name"]))).exists():
                self.model = self.model | {"name": str(folder.resolve())}

    def plan(
        self, studies: Sequence[Study], shape_of: Callable[[Study, ProbeShape], ProbeShape], task: str
    ) -> list[Job]:
        """A job for each study, layer and rank. All their vectors come from one pass of the model."""
        width, jobs = self.vectors.width, {}
        for study in studies:
            if self.saved:
                shapes = [self.saved.probe.shape]
                study = study._replace(source=self.saved.training.get("source", ""))
                fits = shapes[0].width == width and max(shapes[0].layers) <= self.vectors.depth
                require(
                    fits, f"{self.args.probe_name_or_path}: is of a model of another size. Check --model_name_or_path."
                )
            else:
                require(
                    self.args.layers or not self.args.probe_name_or_path,
                    "A predictor.params does not record its layer. Give --layers.",
                )
                layers = chosen_layers(self.args.layers, self.vectors)
                shapes = [
                    shape_of(study, ProbeShape(task, width, layer, rank))
                    for layer in layers
                    for rank in self.args.ranks or ()
                ]
                if self.args.probe_name_or_path:
                    shapes = [self._original(shape).shape for shape in shapes]
            for shape in shapes:
                keys = {
                    "method": self.vectors.settings.method,
                    "source": study.source,
                    "layer": shape.layer,
                    "rank": shape.rank,
                }
                job = Job(study, shape, {key: value for key, value in keys.items() if value not in (None, "")})
                jobs[repr(job.keys)] = job
        sets = dict.fromkeys(own for study in studies for part in study[1:] for own in part)
        self.vectors.prepare(
            list(sets), sorted({layer for job in jobs.values() for layer in job.shape.layers}), self.workers
        )
        self.run.results.counts.update(self.vectors.counts)
        return list(jobs.values())

    def given_probe(self, job: Job) -> Probe | None:
        probe = self.saved.probe if self.saved else self._original(job.shape) if self.args.probe_name_or_path else None
        return probe and probe.to(self.device)

    def structural_result(self, job: Job, training: ProbeTraining, seed: int) -> Result:
        """Of the probe that was named, or of a new one."""
        probe, epoch = self.given_probe(job), None
        if probe is None:
            train, validation = (
                tree_examples(own, self.vectors, job.shape) for own in (job.study.train, job.study.validation)
            )
            probe, epoch = training.fit(job.shape, train, validation, seed, self.device)
        return Result(probe, epoch, [evaluate(probe, own, self.vectors) for own in job.study.tested])

    def _original(self, shape: ProbeShape) -> Probe:
        return original_probe(Path(str(self.args.probe_name_or_path)).expanduser(), shape)

    def work_through(self, jobs: Sequence[Job], work: Callable[[Job], Result]) -> list[Result]:
        """Each process trains its share of the probes."""
        done = []
        for number in self.workers.share(range(len(jobs))):
            logger.info("[%d/%d] Probe %s.", number + 1, len(jobs), jobs[number].name)
            result = work(jobs[number])
            done.append((number, replace(result, probe=result.probe and result.probe.cpu())))
        return [result for _, result in sorted(gather_object(done), key=lambda pair: pair[0])]

    def save_probes(
        self, jobs: Sequence[Job], results: Sequence[Result], training: ProbeTraining, **about: Any
    ) -> None:
        for job, result in zip(jobs, results, strict=True):
            if result.probe and not self.saved:
                details = {
                    "source": job.study.source,
                    "merge_multiword_tokens": self.run.settings["merge_multiword_tokens"],
                    **about,
                    **(asdict(training) | {"best_epoch": result.epoch} if result.epoch else {}),
                }
                SavedProbe(result.probe, self.vectors.settings, self.seed, self.model, details).save(
                    self.run.destination / PROBES / job.name
                )


def record(run: Run, jobs: Sequence[Job], results: Sequence[Result]) -> None:
    """The scores of each set and their means, and a prediction for each sentence and probe."""
    for job, result in zip(jobs, results, strict=True):
        run.results.scores += [*_scores(job, result), *result.scores]
        run.results.counts["undefined_correlations"] += sum(
            own.tally["undefined_correlations"] for own in result.outcomes
        )
    run.results.counts["probes"] = sum(result.probe is not None for result in results)
    run.save_predictions(
        {
            "set": own.name,
            "split": own.split,
            "id": tree.number,
            **job.keys,
            "method": job.name,
            "tokens": tree.words,
            **outcome.items[index],
        }
        for job, result in zip(jobs, results, strict=True)
        for own, outcome in zip(job.study.tested, result.outcomes, strict=True)
        for index, tree in enumerate(own.trees)
    )


def _scores(job: Job, result: Result) -> Iterator[Score]:
    def rows(name: str, split: str, figures: Iterable[Figure]) -> list[Score]:
        return [score(name, split, metric, value, n, **job.keys, **keys) for metric, value, n, keys in figures]

    tested: list[TreeSet] = job.study.tested
    for split in dict.fromkeys(own.split for own in tested):
        numbers, by_metric = [at for at, own in enumerate(tested) if own.split == split], dict[str, list[Figure]]()
        for at in numbers:
            figures = [*result.outcomes[at].figures(), *(result.figures[at] if result.figures else ())]
            yield from rows(tested[at].name, split, figures)
            for figure in (figure for figure in figures if not figure[3] and figure[1] is not None):
                by_metric.setdefault(figure[0], []).append(figure)
        means: Iterable[Figure] = (
            (name, fmean(own[1] or 0 for own in found), sum(own[2] for own in found), {})
            for name, found in by_metric.items()
        )
        yield from rows(ALL, split, means)
        if len(job.study.train) > 1 and len(numbers) > 1:
            yield from rows(POOLED, split, pooled(result.outcomes[at] for at in numbers).figures())
