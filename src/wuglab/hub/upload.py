"""The calls to the Hub. Each branch gets one commit, so a repository never shows half of a push."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

from wuglab.errors import InputError, first_line, require
from wuglab.hub.contents import Contents, Files

logger = logging.getLogger(__name__)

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

    def push(self, contents: Contents, folder: str) -> str:
        """Gives the repository's address. The Hub knows the large files that have arrived, and takes none twice."""
        again = f"Nothing here has changed. `wuglab push --folder {folder} --repo_id {self.repo_id}` goes on."
        place = {"repo_id": self.repo_id, "repo_type": contents.repo_type}
        with _calling(again):
            sdk = "static" if contents.repo_type == "space" else None
            url = self.api.create_repo(**place, private=self.private, exist_ok=True, space_sdk=sdk)  # type: ignore[call-overload]
            is_private = self.api.repo_info(**place).private  # type: ignore[arg-type]
            mend = "Name another, or confirm that it is to be public with --hub_private_repo false."
            require(is_private or not self.private, f"{self.repo_id}: exists and is public. {mend}")
            self._commit(contents, contents.files, "main")
            for branch, files in contents.branches.items():
                self.api.create_branch(self.repo_id, branch=branch, repo_type=contents.repo_type, exist_ok=True)
                self._commit(contents, files, branch)
        return str(url)

    def _commit(self, contents: Contents, files: Files, branch: str) -> None:
        logger.info("Pushing %d file(s) to %s, branch %s.", len(files), self.repo_id, branch)
        present = self.api.list_repo_files(self.repo_id, revision=branch, repo_type=contents.repo_type)
        stale = [CommitOperationDelete(name) for name in present if contents.replaces(name) and name not in files]
        operations = [*(CommitOperationAdd(name, content) for name, content in files.items()), *stale]
        self.api.create_commit(
            self.repo_id, operations, commit_message="Upload with wuglab", repo_type=contents.repo_type, revision=branch
        )
