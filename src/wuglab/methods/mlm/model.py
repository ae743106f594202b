"""A masked LM to train: a new one, or a checkpoint to continue."""

import logging
from dataclasses import dataclass
from typing import Any

import torch
import yaml
from transformers import AutoConfig, AutoModelForMaskedLM, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from wuglab.engine.loading import Checkpoint, is_masked, max_input_length
from wuglab.errors import InputError, did_you_mean, first_line, require
from wuglab.options import option, require_at_least, require_shares

logger = logging.getLogger(__name__)

BABYBERTA_SIZES = {"num_hidden_layers": 8, "hidden_size": 256, "num_attention_heads": 8, "intermediate_size": 1024}
TOKEN_IDS = ("pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id")


@dataclass(frozen=True)
class Architecture:
    """Architecture"""

    model_type: str | None = option(None, "Of a new model: any masked LM in transformers. Unset: roberta.")
    config_name: str | None = option(None, "A folder or Hub id whose architecture a new model takes.")
    num_hidden_layers: int | None = option(None, "Unset: 8 in a new model, as in BabyBERTa.")
    hidden_size: int | None = option(None, "Unset: 256 in a new model.")
    num_attention_heads: int | None = option(None, "Unset: 8 in a new model.")
    intermediate_size: int | None = option(None, "Unset: 1024 in a new model.")
    dropout: float | None = option(None, "Sets every dropout rate. Unset: the architecture's own.")
    config_overrides: str | None = option(None, "Other entries of the config, as in hidden_act=relu,type_vocab_size=1.")

    def __post_init__(self) -> None:
        require_at_least(1, self, *BABYBERTA_SIZES)
        require_shares(self, "dropout")
        if self.model_type and self.model_type not in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
            hint = did_you_mean(self.model_type, MODEL_FOR_MASKED_LM_MAPPING_NAMES)
            raise InputError(f"--model_type {self.model_type} is not a masked LM that transformers knows.{hint}")

    def sizes(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in BABYBERTA_SIZES if getattr(self, name) is not None}

    def overrides(self, config: PreTrainedConfig) -> dict[str, Any]:
        entries = config.to_dict()
        rates = [name for name, value in entries.items() if "dropout" in name and type(value) in (int, float)]
        changes: dict[str, Any] = {} if self.dropout is None else dict.fromkeys(rates, self.dropout)
        try:
            given = yaml.safe_load("{" + (self.config_overrides or "").replace("=", ": ") + "}")
        except yaml.YAMLError as error:
            raise InputError(
                f"--config_overrides {self.config_overrides}: write it as name=value,name=value."
            ) from error
        for name, value in given.items():
            require(name in entries, f"--config_overrides: the config has no {name}.{did_you_mean(str(name), entries)}")
            try:  # YAML reads 1e-5 as text, and 0 as an integer.
                changes[name] = float(value) if isinstance(entries[name], float) else value
            except (TypeError, ValueError) as error:
                raise InputError(f"--config_overrides: {name} must be a number, not {value}.") from error
        return changes


def new_model(architecture: Architecture, tokenizer: PreTrainedTokenizerBase, max_length: int) -> PreTrainedModel:
    if architecture.config_name:
        template = Checkpoint(architecture.config_name).config()
        _require_masked(template, architecture.config_name)
        entries = template.to_dict() | _own_names(template, architecture.sizes())
        if architecture.num_hidden_layers:
            entries.pop("layer_types", None)
    else:
        template = AutoConfig.for_model(architecture.model_type or "roberta")
        entries = _own_names(template, BABYBERTA_SIZES | architecture.sizes())
        entries["max_position_embeddings"] = max_length + (tokenizer.pad_token_id or 0) + 1  # RoBERTa skips that many.
        if hasattr(template, "layer_norm_eps"):
            entries["layer_norm_eps"] = 1e-5
    entries["vocab_size"] = len(tokenizer)
    entries |= {name: getattr(tokenizer, name) for name in TOKEN_IDS if hasattr(template, name)}
    entries |= architecture.overrides(template)
    try:
        model = AutoModelForMaskedLM.from_config(type(template).from_dict(entries), dtype=torch.float32)
    except Exception as error:  # Configs and models validate with several types of error.
        cause = first_line(error.__cause__ or error)
        raise InputError(f"These settings make no {template.model_type} model: {cause}.") from error
    tokenizer.model_max_length = max_length
    return _fitted(model, tokenizer, max_length)


def continued_model(
    checkpoint: Checkpoint,
    architecture: Architecture,
    tokenizer: PreTrainedTokenizerBase,
    max_length: int,
    trains: bool,
) -> PreTrainedModel:
    config = checkpoint.config()
    _require_masked(config, checkpoint.name)
    require(not architecture.config_name, "--config_name is for a new model. Leave it or --model_name_or_path out.")
    asked = _own_names(config, architecture.sizes()) | {"model_type": architecture.model_type or config.model_type}
    for name, value in asked.items():
        actual = getattr(config, name)
        require(value == actual, f"{checkpoint.name}: has {name} {actual}, not {value}. Leave that setting out.")
    config.update(architecture.overrides(config))
    model = checkpoint.language_model(config, allow_new_head=trains)
    if trains and len(tokenizer) > config.vocab_size:
        logger.info("Growing the vocabulary from %d to %d entries.", config.vocab_size, len(tokenizer))
        model.resize_token_embeddings(len(tokenizer))
    return _fitted(model, tokenizer, max_length)


def _own_names(config: PreTrainedConfig, sizes: dict[str, int]) -> dict[str, Any]:
    names = {"intermediate_size": "hidden_dim"} if config.model_type == "distilbert" else {}
    return {(names | config.attribute_map).get(name, name): value for name, value in sizes.items()}


def _require_masked(config: PreTrainedConfig, name: str) -> None:
    require(
        is_masked(config), f"{name}: a {config.model_type} model of this kind is not a masked LM. Name one that is."
    )


def _fitted(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_length: int) -> PreTrainedModel:
    limit = max_input_length(model, tokenizer)
    require(max_length <= limit, f"--max_seq_length is {max_length}, but the model reads {limit} tokens. Lower it.")
    require(len(tokenizer) <= model.config.vocab_size, "The tokenizer has more entries than the model. Use its own.")
    return model
