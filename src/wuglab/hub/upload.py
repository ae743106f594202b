"""The calls to the Hub. Each branch gets one commit, so a repository never shows half of a push."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

from wuglab.errors import InputError, first_line, require
from wuglab.hub.contents import Contents, Files
from wuglab.results.record import RESULTS

logger = logging.getLogger(__name__)

OF_A_NEW_REPOSITORY = {".gitattributes", "README.md", "index.html", "style.css"}
LOG_IN = "Run `hf auth login`, or set HF_TOKEN, with a token that may write."


@contextmanager
def _calling(mend: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The client and its transports raise many unrelated types.
        causes = (own for own in (error, error.__cause__) if getattr(own, "response", None) is not None)
        answer = next((own.response for own in causes), None)  # type: ignore[union-attr]
        said = getattr(error, "server_message", None) or first_line(error)
        cause = f"The Hub refused with status {answer.status_code}" if answer is not None else "The push broke off"
        raise InputError(f"{cause} ({said}). {mend}") from error


def check_name(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(f"{repo_id!r} cannot name a repository. Write it as USER/NAME, without spaces.") from error


class Destination:
    """Making one checks the name and the token, and changes nothing."""

    def __init__(self, repo_id: str, token: str | None, private: bool) -> None:
        check_name(repo_id)
        require(token := token or get_token(), f"There is no token for the Hub. {LOG_IN}")
        self.api, self.private = HfApi(token=token), private
        with _calling(f"Check your connection. {LOG_IN}"):
            user = self.api.whoami()
        require(
            user.get("auth", {}).get("accessToken", {}).get("role") != "read", f"Your token may only read. {LOG_IN}"
        )
        self.repo_id = repo_id if "/" in repo_id else f"{user['name']}/{repo_id}"
        owners = [user["name"], *(own["name"] for own in user.get("orgs", ()))]
        allowed = self.repo_id.partition("/")[0].lower() in map(str.lower, owners)
        require(allowed, f"{self.repo_id}: your token writes for {', '.join(owners)} only. Change the name.")

    def check(self, repo_type: str, command: str) -> None:
        """A push replaces files, so it goes only where there are none, or those of the same command."""
        with _calling("Check your connection and your access."):
            if not self.api.repo_exists(self.repo_id, repo_type=repo_type):
                return
            about: Any = self.api.repo_info(self.repo_id, repo_type=repo_type)
            mend = "Name another, or confirm that it is to be public with --hub_private_repo false."
            require(about.private or not self.private, f"{self.repo_id}: exists and is public. {mend}")
            if present := {own.rfilename for own in about.siblings or ()} - OF_A_NEW_REPOSITORY:
                record = RESULTS in present and self.api.hf_hub_download(self.repo_id, RESULTS, repo_type=repo_type)
                earlier = json.loads(Path(str(record)).read_bytes()).get("command") if record else None
                holds = f"the output of `wuglab {earlier}`" if earlier else "files that wuglab did not push"
                require(earlier == command, f"{self.repo_id}: holds {holds}, which this would replace. Name another.")

    def push(self, contents: Contents, retry: str) -> str:
        """Gives the repository's address. The Hub knows the large files that have arrived, and takes none twice."""
        self.check(contents.repo_type, contents.command)
        with _calling(f"Nothing here has changed. To go on, {retry}."):
            sdk: Any = "static" if contents.repo_type == "space" else None
            url = self.api.create_repo(
                self.repo_id, repo_type=contents.repo_type, private=self.private, exist_ok=True, space_sdk=sdk
            )
            self._commit(contents, contents.files, "main")
            for branch, files in contents.branches.items():
                self.api.create_branch(self.repo_id, branch=branch, repo_type=contents.repo_type, exist_ok=True)
                self._commit(contents, files, branch)
        return str(url)

    def _commit(self, contents: Contents, files: Files, branch: str) -> None:
        logger.info("Pushing %d file(s) to %s, branch %s.", len(files), self.repo_id, branch)
        present = self.api.list_repo_files(self.repo_id, revision=branch, repo_type=contents.repo_type)
        stale = [CommitOperationDelete(name) for name in present if contents.replaces(name) and name not in files]
        operations: list[Any] = [*(CommitOperationAdd(name, content) for name, content in files.items()), *stale]
        self.api.create_commit(
            self.repo_id, operations, commit_message="Upload with wuglab", repo_type=contents.repo_type, revision=branch
        )
