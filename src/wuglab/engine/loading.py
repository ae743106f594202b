"""Loading models and tokenizers so that they behave as they did in training."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from wuglab.data.hub import loading, note_model
from wuglab.engine.tokenizers import wrap_tokenizer
from wuglab.errors import InputError, require

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """A folder or Hub id."""

    name: str
    revision: str | None = None
    trust_remote_code: bool = False

    def _load(self, loader: Any, what: str, **options: Any) -> Any:
        with loading(self.name, what), _without_reports():
            loaded = loader.from_pretrained(
                self.name, revision=self.revision, trust_remote_code=self.trust_remote_code, **options
            )
        note_model(self.name, self.revision)
        return loaded

    def config(self) -> PreTrainedConfig:
        return self._load(AutoConfig, "model")

    def tokenizer(self, name: str | None = None, allow_other_ids: bool = False) -> PreTrainedTokenizerBase:
        """The checkpoint's own tokenizer, or the one named if it gives the same tokens the same ids."""
        if not name:
            return self._own_tokenizer()
        named = Checkpoint(name, trust_remote_code=self.trust_remote_code).tokenizer()
        try:
            own = self._own_tokenizer().get_vocab()
        except InputError:  # There is nothing to compare with.
            return named
        if not own.items() <= named.get_vocab().items():
            problem = f"{name}: has other token ids than the tokenizer of {self.name}"
            require(allow_other_ids, f"{problem}, so scores would be meaningless. Leave out --tokenizer_name.")
            logger.warning("%s, so the embeddings have to be learned again.", problem)
        return named

    def _own_tokenizer(self) -> PreTrainedTokenizerBase:
        path = Path(self.name)
        if path.is_file() or ((path / "tokenizer.json").is_file() and not (path / "tokenizer_config.json").exists()):
            # AutoTokenizer would rebuild this from the model's type, and lose lower-casing and the prefix space.
            with loading(self.name, "tokenizer"):
                return wrap_tokenizer(Tokenizer.from_file(str(path if path.is_file() else path / "tokenizer.json")))
        tokenizer = self._load(AutoTokenizer, "tokenizer")
        # A folder with a config alone yields a tokenizer of special tokens only.
        require(len(tokenizer) > len(tokenizer.all_special_ids), f"{self.name}: has no tokenizer. Name one.")
        return tokenizer

    def language_model(self, config: PreTrainedConfig | None = None, allow_new_head: bool = False) -> PreTrainedModel:
        config = config or self.config()
        model, report = self._load(
            auto_class(config), "language model", config=config, dtype=torch.float32, output_loading_info=True
        )
        if missing := sorted(report["missing_keys"]):
            problem = f"{self.name}: lacks {len(missing)} weights of a language model, such as {missing[0]}"
            require(allow_new_head, f"{problem}, so its scores would be random. Use a checkpoint with an LM head.")
            logger.warning("%s. They start at random.", problem)
        return model

    def pretrained_model(self) -> PreTrainedModel:
        """With the head that it was saved with, whatever that is."""
        name = next(iter(self.config().architectures or ()), "")
        return (
            self.task_model(getattr(transformers, name), self.config())
            if hasattr(transformers, name)
            else self.encoder()
        )

    def translator(self) -> PreTrainedModel:
        return self._load(transformers.AutoModelForSeq2SeqLM, "translation model", dtype=torch.float32)

    def encoder(self) -> PreTrainedModel:
        """Without any head."""
        config = self.config()
        require(not config.is_encoder_decoder, f"{self.name}: is an encoder-decoder. Use an encoder or a decoder.")
        model, report = self._load(AutoModel, "model", config=config, dtype=torch.float32, output_loading_info=True)
        missing = sorted(name for name in report["missing_keys"] if not name.startswith("pooler."))
        require(not missing, f"{self.name}: lacks {len(missing)} weights, such as {missing[:1]}. Check its files.")
        return model

    def task_model(self, loader: Any, config: PreTrainedConfig, new_heads: Collection[str] = ()) -> PreTrainedModel:
        """`new_heads` start at random, whatever the checkpoint holds. With none, all weights must be there."""
        options = {"dtype": torch.float32, "output_loading_info": True, "ignore_mismatched_sizes": True}
        model, report = self._load(loader, "model for this task", config=config, **options)
        missing = sorted({*report["missing_keys"], *(entry[0] for entry in report["mismatched_keys"])})
        if new_heads:
            missing = [name for name in missing if name.startswith(f"{model.base_model_prefix}.")]
        if missing:
            mend = (
                "Check its files." if new_heads else "Its scores would be random: give training data, or another model."
            )
            raise InputError(f"{self.name}: lacks {len(missing)} weights for this task, such as {missing[0]}. {mend}")
        for name, head in model.named_children():
            if name in new_heads:
                torch.nn.init.normal_(head.weight, std=getattr(config, "initializer_range", 0.02))
                if head.bias is not None:
                    torch.nn.init.zeros_(head.bias)
        return model


@contextmanager
def _without_reports() -> Iterator[None]:
    """Hide the table of unused and missing weights, which the caller judges itself."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)


def default_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def is_masked(config: PreTrainedConfig) -> bool:
    """Whether a language model fills in masks, as opposed to predicting the next token."""
    require(not config.is_encoder_decoder, f"{config.name_or_path}: is an encoder-decoder. Use a masked or causal LM.")
    # It loads as a causal LM, but by default each position sees its own token and all later ones.
    require(config.model_type != "xlnet", f"{config.name_or_path}: is a permutation LM. Use a masked or causal LM.")
    can_mask = config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    can_mask |= "AutoModelForMaskedLM" in getattr(config, "auto_map", {})
    return can_mask and not (getattr(config, "is_decoder", False) or getattr(config, "causal", False))


def auto_class(config: PreTrainedConfig) -> Any:
    return AutoModelForMaskedLM if is_masked(config) else AutoModelForCausalLM


def first_position(model: PreTrainedModel) -> int:
    """RoBERTa and its kin count positions from just after the padding id."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def max_input_length(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> int:
    """How many tokens fit in one input, special tokens included."""
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    limit = int(tokenizer.model_max_length)
    return min(limit, positions - first_position(model)) if positions > 0 else limit


def room_for_text(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_length: int | None, special_tokens: int
) -> int:
    limit = max_input_length(model, tokenizer)
    require((max_length or 0) <= limit, f"--max_seq_length is {max_length}, but the model reads {limit} tokens.")
    room = (limit if max_length is None else max_length) - special_tokens
    require(room >= 2, f"--max_seq_length must be at least {special_tokens + 2}.")
    return room


def dropout_rates(config: PreTrainedConfig) -> list[str]:
    """The names of the config's entries that are such rates."""
    entries = config.to_dict().items()
    return [name for name, value in entries if re.search("dropout|pdrop", name) and type(value) in (int, float)]


def layer_stack(model: PreTrainedModel) -> torch.nn.ModuleList | None:
    """Found by structure. ALBERT, whose layers are one, has none."""
    lists = (own for own in model.base_model.modules() if isinstance(own, torch.nn.ModuleList))
    return next((own for own in lists if len(own) == model.config.num_hidden_layers), None)
