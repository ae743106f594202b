"""A language model to train: a new one, or a checkpoint to continue."""

import logging
from dataclasses import dataclass
from typing import Any, Literal

import torch
import yaml
from tokenizers.processors import TemplateProcessing
from transformers import AutoConfig, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES as CAUSAL_TYPES
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES as MASKED_TYPES

from wuglab.engine.alignment import start_token
from wuglab.engine.loading import Checkpoint, auto_class, dropout_rates, is_masked, layer_stack, max_input_length
from wuglab.errors import InputError, did_you_mean, first_line, require
from wuglab.options import option, require_at_least, require_shares

logger = logging.getLogger(__name__)

BABYBERTA_SIZES = {"num_hidden_layers": 8, "hidden_size": 256, "num_attention_heads": 8, "intermediate_size": 1024}
TOKEN_IDS = ("pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id")
CAUSAL_TWINS = {"modernbert": "modernbert-decoder"}


@dataclass(frozen=True)
class Architecture:
    """Architecture"""

    objective: Literal["masked", "causal"] | None = option(None, "Unset: the model's own; masked if it has both.")
    model_type: str | None = option(None, "Of a new model: any masked or causal LM in transformers. Unset: roberta.")
    config_name: str | None = option(None, "A folder or Hub id whose architecture a new model takes.")
    num_hidden_layers: int | None = option(None, "Unset: 8 in a new model, as in BabyBERTa.")
    hidden_size: int | None = option(None, "Unset: 256 in a new model.")
    num_attention_heads: int | None = option(None, "Unset: 8 in a new model.")
    intermediate_size: int | None = option(None, "Unset: 1024 in a new model.")
    dropout: float | None = option(None, "Sets every dropout rate. Unset: the architecture's own.")
    trainable_layers: int | None = option(None, "Freeze all but so many top layers, the embeddings and the head.")
    rope_theta: float | None = option(None, "The base of rotary positions, in a model that has them.")
    config_overrides: str | None = option(None, "Other entries of the config, as in hidden_act=relu,type_vocab_size=1.")

    def __post_init__(self) -> None:
        require_at_least(1, self, *BABYBERTA_SIZES, "rope_theta")
        require_at_least(0, self, "trainable_layers")
        require_shares(self, "dropout")
        if self.model_type and self.model_type not in (known := {*MASKED_TYPES, *CAUSAL_TYPES}):
            hint = did_you_mean(self.model_type, known)
            raise InputError(f"--model_type {self.model_type} is not a language model that transformers knows.{hint}")

    def own_type(self) -> str | None:
        return (
            CAUSAL_TWINS.get(self.model_type or "", self.model_type) if self.objective == "causal" else self.model_type
        )

    def sizes(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in BABYBERTA_SIZES if getattr(self, name) is not None}

    def overrides(self, config: PreTrainedConfig) -> dict[str, Any]:
        entries = config.to_dict()
        changes: dict[str, Any] = {} if self.dropout is None else dict.fromkeys(dropout_rates(config), self.dropout)
        if self.rope_theta:
            rope = entries.get("rope_parameters")
            require(rope, f"--rope_theta: a {config.model_type} model has no rotary positions. Leave it out.")
            base = {"rope_theta": self.rope_theta}  # Some models have one for each type of layer.
            changes["rope_parameters"] = rope | base if "rope_theta" in rope else {k: v | base for k, v in rope.items()}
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
        entries = template.to_dict() | _own_names(template, architecture.sizes())
        if architecture.num_hidden_layers:
            entries.pop("layer_types", None)
    else:
        template = AutoConfig.for_model(architecture.own_type() or "roberta")
        entries = _own_names(template, BABYBERTA_SIZES | architecture.sizes())
        entries["max_position_embeddings"] = max_length + (tokenizer.pad_token_id or 0) + 1  # RoBERTa skips that many.
        if hasattr(template, "layer_norm_eps"):
            entries["layer_norm_eps"] = 1e-5
    entries["vocab_size"] = len(tokenizer)
    if architecture.objective == "causal" and template.model_type in MASKED_TYPES and hasattr(template, "is_decoder"):
        entries["is_decoder"] = True
    entries |= {name: getattr(tokenizer, name) for name in TOKEN_IDS if hasattr(template, name)}
    entries |= architecture.overrides(template)
    try:
        config = type(template).from_dict(entries)
        _require_objective(config, architecture, architecture.config_name or "--model_type")
        model = auto_class(config).from_config(config, dtype=torch.float32)
    except InputError:
        raise
    except Exception as error:  # Configs and models validate with several types of error.
        cause = first_line(error.__cause__ or error)
        raise InputError(f"These settings make no {template.model_type} model: {cause}.") from error
    tokenizer.model_max_length = max_length
    if not is_masked(config) and tokenizer.is_fast:  # A prompt must not get an end token.
        start = tokenizer.convert_ids_to_tokens(start_token(tokenizer))
        tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
            single=[start, "$A"], pair=[start, "$A", "$B"], special_tokens=[(start, start_token(tokenizer))]
        )
    return _fitted(model, tokenizer, max_length)


def continued_model(
    checkpoint: Checkpoint,
    architecture: Architecture,
    tokenizer: PreTrainedTokenizerBase,
    max_length: int,
    trains: bool,
) -> PreTrainedModel:
    config = checkpoint.config()
    _require_objective(config, architecture, checkpoint.name)
    require(not architecture.config_name, "--config_name is for a new model. Leave it or --model_name_or_path out.")
    asked = _own_names(config, architecture.sizes()) | {"model_type": architecture.own_type() or config.model_type}
    for name, value in asked.items():
        actual = getattr(config, name)
        require(value == actual, f"{checkpoint.name}: has {name} {actual}, not {value}. Leave that setting out.")
    config.update(architecture.overrides(config))
    model = checkpoint.language_model(config, allow_new_head=trains)
    if trains and len(tokenizer) > config.vocab_size:
        logger.info("Growing the vocabulary from %d to %d entries.", config.vocab_size, len(tokenizer))
        model.resize_token_embeddings(len(tokenizer))
    return _fitted(model, tokenizer, max_length)


def freeze_lower_layers(model: PreTrainedModel, trainable: int) -> None:
    depth = model.config.num_hidden_layers
    require(trainable <= depth, f"--trainable_layers is {trainable}, but the model has {depth}. Lower it.")
    if (layers := layer_stack(model)) is None:
        raise InputError(f"A {model.config.model_type} model has no separate layers. Leave out --trainable_layers.")
    layers[: depth - trainable].requires_grad_(False)


def _own_names(config: PreTrainedConfig, sizes: dict[str, int]) -> dict[str, Any]:
    names = {
        "intermediate_size": {"distilbert": "hidden_dim", "gpt2": "n_inner"}.get(config.model_type, "intermediate_size")
    }
    return {(names | config.attribute_map).get(name, name): value for name, value in sizes.items()}


def _require_objective(config: PreTrainedConfig, architecture: Architecture, name: str) -> None:
    own = "masked" if is_masked(config) else "causal"
    require(
        architecture.objective in (None, own),
        f"{name}: this {config.model_type} model is a {own} LM. Leave out --objective, or name another model.",
    )


def _fitted(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, max_length: int) -> PreTrainedModel:
    limit = max_input_length(model, tokenizer)
    require(max_length <= limit, f"--max_seq_length is {max_length}, but the model reads {limit} tokens. Lower it.")
    require(len(tokenizer) <= model.config.vocab_size, "The tokenizer has more entries than the model. Use its own.")
    return model
