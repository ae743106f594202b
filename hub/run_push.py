"""Publish a model, dataset, tokenizer, probe or report on the Hugging Face Hub, with a card.

    wuglab push --folder OUT --repo_id USER/NAME --dry_run
    wuglab push --folder OUT --repo_id USER/NAME

A new repository is private. After an interruption, the same command goes on.
"""

from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from wuglab.data.provenance import PUBLISHERS
from wuglab.errors import require
from wuglab.hub.contents import Contents, contents_of
from wuglab.hub.upload import Destination, check_name
from wuglab.options import option
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.console import reporting_errors, set_up_logging
from wuglab.runs.resources import is_main_process


@dataclass
class PushArguments:
    """Pushing"""

    folder: str | None = option(None, "The --output_dir of a finished run.")
    repo_id: str | None = option(None, "USER/NAME, or NAME for your own account.")
    dry_run: bool = option(False, "List the files and show the card. It needs no token, and sends nothing.")
    hub_private_repo: bool = option(True, "If false, a new repository is public.")
    hub_token: str | None = option(None, "Unset: HF_TOKEN, or that of `hf auth login`.")
    branches: bool = option(False, "Also push each milestone as a branch such as chck_1M, or else each checkpoint.")
    license: str | None = option(
        None, "As the Hub spells it, such as apache-2.0. Unset: that of a dataset's --source_data."
    )
    source_data: list[str] | None = option(
        None, "Whose data it is. Unset: as the run recognised it.", choices=[*PUBLISHERS, "own"]
    )
    base_model: str | None = option(None, "The Hub id of a model that the run read from a folder.")
    with_sentences: bool = option(False, "Push a report although it shows sentences of your data.")


def listing(contents: Contents) -> str:
    rows = [
        (branch, name, len(content) if isinstance(content, bytes) else content.stat().st_size)
        for branch, files in {"main": contents.files, **contents.branches}.items()
        for name, content in files.items()
    ]
    return tabulate(rows, ["branch", "file", "bytes"], intfmt=",")


def main() -> None:
    (args,) = parse_arguments(__doc__, PushArguments)

    with reporting_errors():
        set_up_logging()
        require(args.folder and args.repo_id, "Give --folder and --repo_id.")
        check_name(args.repo_id)
        if not is_main_process():
            return
        destination = None if args.dry_run else Destination(args.repo_id, args.hub_token, args.hub_private_repo)
        contents = contents_of(
            Path(args.folder).expanduser(),
            destination.repo_id if destination else "USER/" * ("/" not in args.repo_id) + args.repo_id,
            licence=args.license,
            sources=args.source_data,
            base_model=args.base_model,
            with_sentences=args.with_sentences,
            with_branches=args.branches,
        )
        if destination:
            print(f"Pushed to {destination.push(contents, 'repeat the command')}")
        else:
            print(f"{contents.card}\n{listing(contents)}\n\nThese would go to a {contents.repo_type} repository.")


if __name__ == "__main__":
    main()
