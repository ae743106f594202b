"""Fetch Zorro, BLiMP, MAGPIE, X-FACTR and UD treebanks from their publishers' repositories.

    wuglab download --output_dir DATA
    wuglab download --datasets magpie ud/en ud/de --output_dir DATA

Each has its own licence, which is shown. What is in DATA already is not fetched again.
"""

import logging
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from wuglab.data.downloads import DOWNLOADS, Download, fetch
from wuglab.data.provenance import PUBLISHERS
from wuglab.errors import require
from wuglab.options import option
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.console import reporting_errors
from wuglab.runs.output import require_own_folder
from wuglab.runs.run import start_run

logger = logging.getLogger(__name__)

NOTE = "SOURCE.md"


def family(download: Download) -> str:
    return download.folder.partition("/")[0]


@dataclass
class DownloadArguments:
    """Download"""

    output_dir: str = option("data", "A new folder, or an earlier download's, to add to.")
    datasets: list[str] | None = option(None, "Of zorro, blimp, magpie, xfactr and ud, or such as ud/de. Unset: all.")
    base_url: str = option("https://github.com", "Or a mirror with the same paths.")
    dry_run: bool = option(False, "Show the licences, and fetch nothing.")

    def chosen(self) -> list[Download]:
        known = dict.fromkeys(name for own in DOWNLOADS for name in (family(own), own.folder))
        for name in self.datasets or ():
            require(name in known, f"--datasets {name}: choose from {', '.join(known)}.")
        require(self.base_url.startswith(("https://", "http://")), "--base_url must start with https:// or http://.")
        return [own for own in DOWNLOADS if {own.folder, family(own)} & set(self.datasets or known)]


def main() -> None:
    (args,) = parse_arguments(__doc__, DownloadArguments)

    with reporting_errors():
        chosen = args.chosen()
        rows = [(own.folder, own.licence, PUBLISHERS[family(own)].credit) for own in chosen]
        print(tabulate(rows, ["dataset", "licence", "credit"]))
        if args.dry_run:
            return
        require_own_folder(Path(args.output_dir).expanduser(), "download")

    with start_run(args, writes=sorted({family(own) for own in DOWNLOADS}), goes_on=True) as run:
        run.claim()
        for download, (_, licence, credit) in zip(chosen, rows, strict=True) if run.is_main else ():
            if (run.output_dir / download.folder).exists():
                run.results.counts["present_already"] += 1
                continue
            with run.folder.staging(download.folder) as folder:
                absent = fetch(download, args.base_url, folder)
                origin = f"From github.com/{download.repository}, commit {download.commit}."
                (folder / NOTE).write_text(f"{origin}\n\nLicence: {licence}. Credit: {credit}.\n", encoding="utf-8")
            for pattern in absent:
                logger.warning("%s has no file %s. Its README may say where that is.", download.repository, pattern)
            run.results.counts.update(fetched=1, files_not_in_their_repository=len(absent))


if __name__ == "__main__":
    main()
