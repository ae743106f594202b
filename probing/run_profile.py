"""Profile encoders in grammar, syntax, facts and transfer, and test them against each other on one page.

    wuglab profile --model_name_or_path MODEL_A MODEL_B --dataset_name DATA --budget quick --output_dir OUT
    wuglab profile --model_name_or_path RUN --checkpoints --parts zorro syntax --dataset_name DATA --output_dir OUT

DATA is laid out as by `wuglab download`. The page is OUT/report.html. Repeat a command to go on with it.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wuglab.data.hub import require_model
from wuglab.errors import require
from wuglab.options import option
from wuglab.reports.page import FIGURES, PAGE, TABLES, write_report
from wuglab.reports.profile import SYNTHETIC, Profile
from wuglab.reports.tables import as_text
from wuglab.results.paths import without_absolute_paths
from wuglab.results.record import RESULTS
from wuglab.results.significance import TestSettings, correct
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments
from wuglab.runs.launch import launch
from wuglab.runs.profile import PARTS, named_models, outcomes_of, part_scores, stages_of
from wuglab.runs.resources import process_count
from wuglab.runs.run import start_run

SWEEP, CARD = "sweep", "model_card.md"


@dataclass
class ProfileArguments:
    """Profile"""

    model_name_or_path: list[str] | None = option(None, "Folders or Hub ids.")
    checkpoints: bool = option(
        False, "They are training runs: profile their milestones, or else their checkpoints, too."
    )
    dataset_name: str | None = option(None, "The data folder. A part whose data it lacks is skipped.")
    sample: bool = option(False, "In its place, use the bundled synthetic samples.")
    budget: Literal["quick", "full"] = option("quick", "quick takes minutes on a CPU. full is for a GPU.")
    parts: list[str] | None = option(None, "Unset: all.", choices=list(PARTS))
    trust_remote_code: bool = option(False, "Run Python code that comes with a model.")
    use_cpu: bool = option(False, "Even if there is a GPU.")
    num_threads: int | None = option(None, "Unset: the machine's cores.")
    overwrite_output_dir: bool = option(False, "Remove the earlier runs, and start again.")

    def folder(self) -> Path | None:
        require(self.dataset_name or self.sample, "There is no data. Give --dataset_name, or try --sample.")
        folder = Path(self.dataset_name).expanduser() if self.dataset_name else None
        require(not folder or folder.is_dir(), f"{folder}: no such folder. `wuglab download` makes one.")
        return folder


def main() -> None:
    groups = parse_arguments(__doc__, ProfileArguments, OutputArguments)
    args, output = groups

    writes = [SWEEP, PAGE, FIGURES, TABLES, CARD]
    with start_run(*groups, writes=writes, goes_on=not args.overwrite_output_dir) as run:
        require(process_count() == 1, "A profile starts its own processes. Run it without `accelerate launch`.")
        require(args.model_name_or_path, "--model_name_or_path is required. Name one or more folders or Hub ids.")
        folder, models = args.folder(), named_models(args.model_name_or_path, args.checkpoints)
        absences = {name: PARTS[name].absence(folder) for name in PARTS if name in (args.parts or PARTS)}
        parts = {name: PARTS[name].resolved(folder, args.budget) for name, absence in absences.items() if not absence}
        require(parts, f"No part can run: {'; '.join(map(str, absences.values()))}. See `wuglab download`.")

        for model in models.values():
            require_model(model)
        shared = {"trust_remote_code": True} if args.trust_remote_code else {}
        stages = json.dumps(stages_of(parts, models, shared))
        flags = ["--stages", stages, "--seeds", str(output.seed), "--output_dir", str(run.output_dir / SWEEP)]
        flags += ["--num_threads", str(run.settings["num_threads"]), "--use_cpu", str(args.use_cpu)]
        flags += ["--check_options", "false"]
        # If the sweep will refuse, as it does for a model that has changed, the finished profile must stay whole.
        finished_before = (run.output_dir / RESULTS).exists() and not args.overwrite_output_dir
        if finished_before and launch("sweep", [*flags, "--dry_run"]).wait():
            sys.exit(2)
        run.claim({"--budget": args.budget, "--sample": not folder, "--seed": output.seed})
        (run.output_dir / SWEEP / RESULTS).unlink(missing_ok=True)
        status = launch("sweep", flags).wait()
        if not (run.output_dir / SWEEP / RESULTS).exists():  # It has said why. A failed run alone does not stop it.
            sys.exit(status if status > 0 else 1)

        finished, failed = outcomes_of(run.output_dir / SWEEP)
        require(finished.keys() & parts, f"No part ran. {failed[0][2] if failed else ''}")
        skipped = [(name, "all", absence) for name, absence in absences.items() if absence]
        for name, model, cause, _ in failed:
            cause = cause.removeprefix("error: ").replace(models.get(model, model), model)
            skipped.append((name, model, without_absolute_paths(cause)))
        scores = [
            row
            for name in parts
            if name in finished
            for row in part_scores(name, finished, TestSettings(), output.seed)
        ]
        correct([row for row in scores if "first" in row], "holm")
        run.results.scores += scores
        run.results.counts.update({f"skipped:{name}:{model}": 1 for name, model, _ in skipped})

        note = f"Budget: {args.budget}." if folder else SYNTHETIC
        profile = Profile({name: own.title for name, own in PARTS.items()}, scores, skipped, note)
        run.results.model = ", ".join(profile.models)
        with run.folder.staging() as staged:
            title = f"Profile of {run.results.model}" if len(models) <= 3 else f"Profile of {len(models)} models"
            write_report(profile.sections(finished), title, staged, run.settings["num_threads"])
            (staged / CARD).write_text(profile.card(), encoding="utf-8")
        tables = (as_text(own) for own in (profile.overview(), profile.tests(), profile.skipped) if own.rows)
        run.summary = "\n\n".join([*tables, f"{note} Open {run.output_dir / PAGE}"])
    if any(status != 2 for *_, status in failed):  # A part that does not suit a model is no failure.
        sys.exit(1)


if __name__ == "__main__":
    main()
