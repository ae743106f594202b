"""Train and score linear probes of word labels: any CoNLL-U column, morphological feature or semantic role.

    wuglab label-probe --model_name_or_path google-bert/bert-base-multilingual-cased --dataset_name ud/ \\
        --label Number --layers all --train_languages en --eval_languages en de --mdl --output_dir OUT

--config also takes a semantic-roles experiment file of the original structural probes.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wuglab.data.treebanks import COLUMNS, TreeReader
from wuglab.errors import require
from wuglab.methods.syntax import labels
from wuglab.methods.syntax.labels import ROLE, ROLES, Labeller, label_counts, label_examples
from wuglab.methods.syntax.metrics import Figure, Outcome
from wuglab.methods.syntax.probes import Example, Probe, ProbeShape
from wuglab.methods.syntax.saving import PROBES
from wuglab.methods.syntax.training import ProbeTraining
from wuglab.methods.syntax.vectors import VectorSettings
from wuglab.options import option, require_at_least
from wuglab.reports.probes import probe_summary
from wuglab.results.record import ALL, PREDICTIONS, score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.original_experiments import translated
from wuglab.runs.probe_reports import REPORTS, write_reports
from wuglab.runs.probes import Bench, Job, ProbeModelArguments, Result, record
from wuglab.runs.run import start_run
from wuglab.runs.treebanks import Study, TreebankArguments

MIN_BLOCK_STEPS = 20  # In an epoch. The online code's first blocks would otherwise hardly be trained on.


@dataclass
class LabelArguments:
    """Label probe"""

    label: str | None = option(
        None, f"{', '.join(COLUMNS[1:])}, a column's number, a key of FEATS, or role. Unset: upos."
    )
    role_column: int | None = option(None, "From 1. Unset: 11, or those of Universal Propositions.")
    control_task: bool = option(True, "Also probe for a random label of each word form, which gives the selectivity.")
    mdl: bool = option(False, "Also measure the online code's length. It trains ten more probes.")
    reports: list[str] | None = option(
        None, "More files for each probe and set.", choices=["confusions", "matrices", "words"]
    )

    def __post_init__(self) -> None:
        require_at_least(1, self, "role_column")


def more_figures(outcome: Outcome, control: Outcome | None) -> list[Figure]:
    pairs, total = labels.confusions(outcome), outcome.tally["total"]
    gold: Counter[str] = Counter()
    for (label, _), count in pairs.items():
        gold[label] += count
    figures: list[Figure] = [("majority_baseline", max(gold.values()) / total if total else None, total, {})]
    if control and total:
        correct, by_chance = outcome.tally["correct"], control.tally["correct"]
        figures += [
            ("control_accuracy", by_chance / total, total, {}),
            ("selectivity", (correct - by_chance) / total, total, {}),
        ]
    return figures + [
        ("confusion", count, gold[one], {"gold": one, "predicted": other})
        for (one, other), count in sorted(pairs.items())
    ]


def main() -> None:
    groups = parse_arguments(
        __doc__,
        *(TreebankArguments, TreeReader, LabelArguments, ProbeModelArguments, VectorSettings, ProbeTraining),
        *(OutputArguments, RunArguments),
        translate=translated,
    )
    data, reader, args, model_args, settings, training, output, run_args = groups

    with start_run(*groups, writes=[PREDICTIONS, PROBES, REPORTS]) as run:
        saved, reader = model_args.saved_probe(settings, reader)
        require(settings.baseline != "linear", "Word order gives no labels. The results have the majority baseline.")
        require(
            not saved or saved.probe.shape.task == "label", "That is a structural probe. Use `wuglab structural-probe`."
        )
        label = run.settings["label"] = args.label or (saved.training["label"] if saved else "upos")
        require(
            saved or label == ROLE or not model_args.probe_name_or_path,
            "A predictor.params is of roles. Give --label role.",
        )
        trained_on = saved.training["label"] if saved else label
        require(label.lower() == trained_on.lower(), f"That probe is of {trained_on}. Leave out --label.")
        role_column = args.role_column or (saved.training.get("role_column") if saved else None)
        label_of = labels.labeller(label, role_column)
        studies = data.load(reader, run_args, run.results.counts, not model_args.probe_name_or_path, needs_heads=False)
        for own in (part for study in studies for part in (study.train, study.validation) if part):
            require(
                label_counts(own, label_of),
                f"No word of {own[0].name} ({own[0].split}) has the label {label}. Check --label.",
            )
        bench = Bench(run, model_args, settings, saved)

        def shape_of(study: Study, shape: ProbeShape) -> ProbeShape:
            return replace(
                shape, classes=ROLES if label.lower() == ROLE else sorted(label_counts(study.train, label_of))
            )

        def work(job: Job) -> Result:
            def examples(labeller: Labeller) -> tuple[list[Example], list[Example]]:
                found = [
                    label_examples(own, bench.vectors, job.shape, labeller)
                    for own in (job.study.train, job.study.validation)
                ]
                require(
                    found[1], f"The validation data has none of the training data's labels of {label}. Give more of it."
                )
                return found[0], found[1]

            def tested(probe: Probe, labeller: Labeller) -> list[Outcome]:
                return [labels.evaluate(probe, own, bench.vectors, labeller) for own in job.study.tested]

            def fit(train: Sequence[Example], validation: Sequence[Example], min_steps: int = 1) -> tuple[Probe, int]:
                return training.fit(job.shape, train, validation, output.seed, bench.device, min_steps)

            given = bench.given_probe(job)
            result = Result(given) if given else Result(*fit(*(real := examples(label_of))))
            assert result.probe
            result.outcomes = tested(result.probe, label_of)
            controls: Sequence[Outcome | None] = [None] * len(result.outcomes)
            if args.control_task and not given:
                control_of = labels.control_labeller(label_of, label_counts(job.study.train, label_of), output.seed)
                controls = tested(fit(*examples(control_of))[0], control_of)
            result.figures = list(map(more_figures, result.outcomes, controls))
            if args.mdl and not given:
                classes = len(job.shape.classes)
                bits, count = labels.online_code(
                    real[0], classes, lambda part: fit(part, real[1], MIN_BLOCK_STEPS)[0], output.seed
                )
                figures = {"codelength": bits, "compression": count * math.log2(classes) / bits if bits else None}
                result.scores = [score(ALL, "train", name, value, count, **job.keys) for name, value in figures.items()]
            return result

        jobs = bench.plan(studies, shape_of, "label")
        results = bench.work_through(jobs, work)

        if run.is_main:
            bench.save_probes(jobs, results, training, label=label, role_column=role_column)
            write_reports(run.destination, args.reports or (), jobs, results, bench.vectors)
            record(run, jobs, results)
            run.summary = probe_summary(run.results.scores)


if __name__ == "__main__":
    main()
