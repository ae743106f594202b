import json
import random
import socket
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM

from wuglab.engine.forward import NARROWINGS

CAUSAL_ONLY = ["llama", "modernbert-decoder"]
MASKED = [name for name in NARROWINGS if name not in CAUSAL_ONLY]
ROOT = Path(__file__).parent.parent
WORDS = ["the", "a", "dog", "cats", "see", "runs", "under", "green", "wug", "blicket", "and", "sleeps", "quickly"]
_rng = random.Random(0)
CORPUS = [" ".join(_rng.choices(WORDS, k=_rng.randint(2, 9))) + " ." for _ in range(101)]
TINY = [
    *("--num_hidden_layers", 2, "--hidden_size", 16, "--num_attention_heads", 2, "--intermediate_size", 32),
    *("--vocab_size", 300, "--learning_rate", 1e-3),
]


def tiny_model(model_type, tokenizer, **entries):
    sizes = {"num_hidden_layers": 2, "hidden_size": 16, "num_attention_heads": 2, "max_position_embeddings": 130}
    own = {
        "distilbert": {"hidden_dim": 32},
        "electra": {"embedding_size": 8},
        "modernbert": {"local_attention": 4, "global_attn_every_n_layers": 2, "cls_token_id": 3, "sep_token_id": 4},
        "modernbert-decoder": {
            "local_attention": 6,
            "global_attn_every_n_layers": 2,
            "cls_token_id": 3,
            "sep_token_id": 4,
        },
        "albert": {"embedding_size": 8},
    }.get(model_type, {})
    ids = {"vocab_size": len(tokenizer), "pad_token_id": 1, "bos_token_id": 3, "eos_token_id": 4}
    # Large weights make the output depend on the context enough for a wrong mask to show.
    config = AutoConfig.for_model(
        model_type, **(sizes | own | ids | {"intermediate_size": 32, "initializer_range": 0.3} | entries)
    )
    torch.manual_seed(0)
    causal = model_type in ("gpt2", *CAUSAL_ONLY) or entries.get("is_decoder")
    loader = AutoModelForCausalLM if causal else AutoModelForMaskedLM
    return loader.from_config(config).eval()


@torch.no_grad()
def plain_scores(model, tokenizer, text, method):
    """Token scores by the definitions, one unpadded input at a time."""
    if method == "causal":
        ids = torch.tensor([tokenizer.bos_token_id, *tokenizer(text, add_special_tokens=False).input_ids])
        return model(ids[None]).logits[0].log_softmax(-1)[range(len(ids) - 1), ids[1:]].tolist()
    encoding = tokenizer(text)
    ids, words = torch.tensor(encoding.input_ids), encoding.word_ids()
    if method == "holistic":
        return model(ids[None]).logits[0].log_softmax(-1)[range(len(ids)), ids].tolist()
    scores = []
    for position in range(1, len(ids) - 1):
        masked = ids.clone()
        for other in range(position, len(ids) - 1):
            if other == position or (method == "pll_word_l2r" and words[other] == words[position]):
                masked[other] = tokenizer.mask_token_id
        scores.append(model(masked[None]).logits[0, position].log_softmax(-1)[ids[position]].item())
    return scores


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def conllu(*words):
    """A sentence from "ID FORM HEAD" entries, with ~ for a space."""
    rows = (own.split() for own in words)
    return "".join(f"{n}\t{form.replace('~', ' ')}\t_\tX\t_\t_\t{head}\tdep\t_\t_\n" for n, form, head in rows) + "\n"


def values(results, metric, split="train", **keys):
    wanted = {"metric": metric, "split": split, **keys}
    return [row["value"] for row in results["scores"] if wanted.items() <= row.items()]


def weights(folder):
    return load_file(folder / "model.safetensors")


def predictions(folder):
    return [json.loads(line) for line in (folder / "predictions.jsonl").read_text().splitlines()]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def two_processes(*arguments):
    config = ROOT / "accelerate_configs/cpu_two_processes.yaml"
    launcher = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--config_file",
        config,
        "--main_process_port",
        free_port(),
    ]
    return [str(part) for part in (*launcher, *arguments, "--use_cpu")]
