"""Flags that several commands share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from wuglab.errors import require
from wuglab.methods.grammar.methods import METHODS
from wuglab.options import option, require_at_least
from wuglab.runs.resources import join_processes, process_count
from wuglab.runs.sample_results import result_sample

if TYPE_CHECKING:
    from wuglab.engine.loading import Checkpoint
    from wuglab.methods.grammar.scorer import Scorer


def require_methods(methods: list[str] | None, flag: str) -> None:
    for method in methods or ():
        require(method in METHODS, f"{flag}: there is no method {method!r}. Choose from {', '.join(METHODS)}.")


@dataclass
class RunArguments:
    """Run"""

    sample: bool = option(False, "Use the bundled synthetic sample for the data that you do not name.")
    encoding: str = option("utf-8", "Of the input files.")
    overwrite_output_dir: bool = option(False, "Replace what an earlier run wrote there. Other files stay.")
    num_threads: int | None = option(None, "Per process. Unset: the machine's cores, divided among the processes.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "num_threads")


@dataclass
class OutputArguments:
    """Output"""

    output_dir: str | None = option(None, "A new or empty folder for the results.")
    seed: int = option(42, "Of whatever random numbers the command draws.")
    push_to_hub: bool = option(False, "Publish the finished folder, as `wuglab push` does.")
    hub_model_id: str | None = option(None, "Its repository. Unset: the folder's name, in your account.")
    hub_private_repo: bool = option(True, "If false, a new repository is public.")

    def __post_init__(self) -> None:
        require_at_least(0, self, "seed")


@dataclass
class ResultArguments(OutputArguments):
    """Results to read, and output"""

    runs: list[str] | None = option(None, "Folders of runs or sweeps, of one setting of a sweep, or of several such.")
    names: list[str] | None = option(None, "One for each folder. Unset: the folders' own.")
    sample: bool = option(False, "Use synthetic results, if you name none.")
    overwrite_output_dir: bool = option(False, "Replace what an earlier run wrote there. Other files stay.")
    num_threads: int | None = option(None, "Unset: the machine's cores.")

    def folders(self) -> list[str]:
        require(process_count() == 1, "This command needs one process. Run it without `accelerate launch`.")
        require(self.runs or self.sample, "There are no results. Name their folders with --runs, or try --sample.")
        return self.runs or [result_sample()]


@dataclass
class ModelArguments:
    """Model"""

    model_name_or_path: str | None = option(None, "A folder or Hub id.")
    model_revision: str | None = option(None, "A branch, tag or commit on the Hub.")
    tokenizer_name: str | None = option(None, "A folder, Hub id or tokenizer.json. Unset: the model's own.")
    trust_remote_code: bool = option(False, "Run Python code that comes with the model.")
    fast_path: bool = option(True, "Skip padding and unused positions. Results are equal up to rounding.")
    batch_tokens: int | None = option(None, "Tokens in a batch when scoring. Unset: 4096 on CPU, else 16384.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "batch_tokens")

    def checkpoint(self) -> "Checkpoint":
        require(self.model_name_or_path, "--model_name_or_path is required. Name a folder or a Hub id.")
        from wuglab.engine.loading import Checkpoint  # Torch loads only after the inputs have been checked.

        return Checkpoint(str(self.model_name_or_path), self.model_revision, self.trust_remote_code)


@dataclass
class DeviceModelArguments(ModelArguments):
    """Model"""

    use_cpu: bool = option(False, "Even if there is a GPU.")  # With a Trainer, this is a flag of its own.


@dataclass
class ScorerArguments(DeviceModelArguments):
    """Model"""

    add_bos: bool = option(True, "Put a start token before the text, so that a causal LM scores the first word.")
    max_seq_length: int | None = option(None, "Longer texts are scored in windows. Unset: the model's limit.")

    def load_scorer(self) -> "Scorer":
        name = self.checkpoint().name
        from wuglab.methods.grammar.scorer import Scorer

        return Scorer(
            name,
            self.tokenizer_name,
            device=join_processes(self.use_cpu),
            revision=self.model_revision,
            trust_remote_code=self.trust_remote_code,
            add_bos=self.add_bos,
            max_seq_length=self.max_seq_length,
            batch_tokens=self.batch_tokens,
            fast_path=self.fast_path,
            distributed=True,
        )
