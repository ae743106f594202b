import json
import math
import shutil
import subprocess
import sys
import time

import pytest
import torch
from helpers import CORPUS, ROOT, TINY, predictions, two_processes, values, weights
from transformers import AutoModelForMaskedLM, AutoTokenizer

from wuglab.methods.mlm.masking import Masker, MaskingRule, Row

RUN_LM = ROOT / "pretraining/run_lm.py"


@pytest.fixture
def flags(corpus):
    return ["--train_file", corpus, *TINY]


def test_it_learns_and_saves_a_plain_checkpoint(wuglab, tmp_path):
    results = wuglab(
        *("lm", "--config", "babyberta", "--sample", *TINY, "--learning_rate", 1e-2, "--max_steps", 100),
        *("--validation_split_percentage", 1, "--probe_steps", 60, "--probe_max_pairs", 2),
    )
    start, _, end = values(results, "perplexity", "validation")
    assert end < start / 3
    assert [row["step"] for row in results["scores"] if row.get("level") == "overall"] == [0, 60, 100]
    assert results["counts"]["warmup_steps"] == 6 and len(predictions(tmp_path / "out")) == 12
    program = (
        "import sys; sys.modules['wuglab'] = None; from transformers import pipeline;"
        "print(pipeline('fill-mask', sys.argv[1])('The cat sleeps today <mask>')[0]['token_str'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "out"], text=True).strip()
    assert not (tmp_path / "out/training_args.bin").exists()


def test_the_default_shape_is_babybertas(tokenizer):
    from wuglab.methods.mlm.model import Architecture, new_model

    model = new_model(Architecture(config_overrides="vocab_size=8192"), tokenizer, 128)
    assert model.num_parameters() == 8_524_032 and model.config.layer_norm_eps == 1e-5


def assert_same_run(tmp_path, first, second):
    one, other = (json.loads((tmp_path / name / "results.json").read_text()) for name in (first, second))
    for metric, split in (("loss", "train"), ("grad_norm", "train"), ("loss", "validation")):
        assert values(other, metric, split) == pytest.approx(values(one, metric, split), rel=1e-4)
        assert values(one, metric, split) and None not in values(one, metric, split)
    torch.testing.assert_close(weights(tmp_path / first), weights(tmp_path / second), atol=1e-4, rtol=0)


@pytest.fixture
def exact(flags, corpus):
    # The epoch's last step has one row, which leaves parts of it without any.
    return [
        *flags,
        "--validation_file",
        corpus,
        "--dropout",
        0,
        "--logging_steps",
        1,
        "--max_steps",
        8,
        "--adam_epsilon",
        1e-6,
    ]


@pytest.mark.parametrize(
    "variant",
    [
        ["--fast_path", "false"],
        ["--per_device_train_batch_size", 5, "--gradient_accumulation_steps", 4],
        ["--per_device_train_batch_size", 5, "--gradient_accumulation_steps", 4, "--fast_path", "false"],
        ["--activation_checkpointing", "true"],
        ["--optim", "adamw_torch"],
    ],
    ids=lambda variant: " ".join(map(str, variant)),
)
def test_how_a_step_is_computed_does_not_change_it(wuglab, exact, tmp_path, variant):
    wuglab("lm", *exact, "--per_device_train_batch_size", 20, out="one")
    wuglab("lm", *exact, "--per_device_train_batch_size", 20, *variant, out="other")
    assert_same_run(tmp_path, "one", "other")


@pytest.mark.parametrize("accumulation", [1, 2])
def test_two_processes_equal_one(wuglab, exact, tmp_path, accumulation):
    wuglab("lm", *exact, "--per_device_train_batch_size", 20, out="one")
    division = ["--per_device_train_batch_size", 10 // accumulation, "--gradient_accumulation_steps", accumulation]
    subprocess.run(two_processes(RUN_LM, *exact, *division, "--output_dir", tmp_path / "two"), check=True, timeout=200)
    assert json.loads((tmp_path / "two/results.json").read_text())["settings"]["num_processes"] == 2
    assert_same_run(tmp_path, "one", "two")


def test_a_stream_trains_as_the_stored_corpus_does(wuglab, exact, tmp_path):
    ordered = [*exact, "--per_device_train_batch_size", 20, "--training_order", "original"]
    wuglab("lm", *ordered, out="stored")
    wuglab("lm", *ordered, "--streaming", out="streamed")
    assert_same_run(tmp_path, "stored", "streamed")


def test_a_killed_run_resumes_to_the_same_weights(wuglab, flags, tmp_path):
    flags = [
        *flags,
        "--config",
        "babyberta",
        "--max_steps",
        150,
        "--save_steps",
        20,
        "--sample",
        "--probe_max_pairs",
        1,
    ]
    whole = wuglab("lm", *flags, out="whole")
    with subprocess.Popen([sys.executable, RUN_LM, *map(str, flags), "--output_dir", tmp_path / "out"]) as process:
        while process.poll() is None and not (tmp_path / "out/checkpoint-40").exists():
            time.sleep(0.002)
        process.kill()
    assert not (tmp_path / "out/results.json").exists()
    for _ in range(2):  # The second time it is already finished.
        assert wuglab("lm", *flags, "--resume_from_checkpoint")["scores"] == whole["scores"]
        torch.testing.assert_close(weights(tmp_path / "out"), weights(tmp_path / "whole"), atol=0, rtol=0)


@pytest.mark.parametrize("extra", [["--streaming"], ["--gradient_accumulation_steps", 2, "--dataloader_drop_last"]])
def test_resuming_passes_over_a_half_written_checkpoint(wuglab, flags, tmp_path, extra):
    flags = [*flags, *extra, "--max_steps", 30, "--save_steps", 10]
    wuglab("lm", *flags, out="whole")
    shutil.copytree(tmp_path / "whole", tmp_path / "out")
    (tmp_path / "out/checkpoint-30/trainer_state.json").write_text('{"global')
    (tmp_path / "out/checkpoint-30/model.safetensors").write_text("")
    wuglab("lm", *flags, "--resume_from_checkpoint")
    torch.testing.assert_close(weights(tmp_path / "out"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_resuming_refuses_other_settings_or_text(wuglab, refusal, tmp_path):
    text = tmp_path / "text.txt"
    text.write_text("\n".join(CORPUS))
    flags = ["lm", "--train_file", text, *TINY, "--max_steps", 2]
    wuglab(*flags)
    assert "--learning_rate was 0.001" in refusal(*flags, "--resume_from_checkpoint", "--learning_rate", 0.1)
    text.write_text("\n".join(CORPUS[1:]))
    assert "tokenised corpus" in refusal(*flags, "--resume_from_checkpoint")
    assert (tmp_path / "out/results.json").exists()


def test_adam_without_bias_correction(wuglab, saved, corpus, tmp_path):
    flags = ["--model_name_or_path", saved["masked"], "--train_file", corpus, "--max_steps", 1, "--learning_rate", 0.01]
    wuglab("lm", *flags, "--adam_bias_correction", "false")
    change = weights(tmp_path / "out")["lm_head.dense.weight"] - weights(saved["masked"])["lm_head.dense.weight"]
    assert change.abs().median() == pytest.approx(0.01 * 0.1 / math.sqrt(0.001), rel=0.01)


def test_perplexity_is_weighted_by_token(wuglab, saved, corpus):
    results = wuglab("lm", "--model_name_or_path", saved["masked"], "--test_file", corpus, "--batch_tokens", 40)
    tokenizer, model = (
        AutoTokenizer.from_pretrained(saved["masked"]),
        AutoModelForMaskedLM.from_pretrained(saved["masked"]),
    )
    rows = [Row(tokenizer(text, add_special_tokens=False).input_ids, index, 0, 0) for index, text in enumerate(CORPUS)]
    loss = model(**Masker(MaskingRule(), tokenizer, 0)(rows)).loss
    assert values(results, "perplexity", "test") == pytest.approx([loss.exp().item()], rel=1e-4)


@pytest.mark.parametrize("model_type", ["bert", "modernbert", "distilbert", "albert"])
def test_other_architectures_train(wuglab, flags, model_type):
    results = wuglab(
        "lm", *flags, "--config", "mlm", "--model_type", model_type, "--tokenizer_type", "unigram", "--max_steps", 30
    )
    first, last = values(results, "loss", "validation")
    assert last < first


def test_the_best_model_is_chosen_on_validation_loss(wuglab, flags, corpus, tmp_path):
    (tmp_path / "other.txt").write_text("zzz qqq xxx\n" * 20)
    results = wuglab(
        *("lm", *flags, "--validation_file", tmp_path / "other.txt", "--test_file", tmp_path / "other.txt"),
        *(
            "--learning_rate",
            0.01,
            "--max_steps",
            30,
            "--save_steps",
            10,
        ),
        *("--load_best_model_at_end", "--metric_for_best_model", "perplexity"),
    )
    curve = values(results, "loss", "validation")
    assert values(results, "loss", "test") == pytest.approx([min(curve)]) and min(curve) < curve[-1]


def test_a_model_trained_without_final_marks_is_scored_without_them(wuglab, flags, tmp_path):
    common = ["--sample", "--include_punctuation", "false", "--probe_max_pairs", 2]
    wuglab("lm", *flags, *common, "--max_steps", 1, out="model")
    wuglab("minimal-pairs", "--model_name_or_path", tmp_path / "model", "--sample", "--max_pairs", 2)
    probed, scored = ([row["good_score"] for row in predictions(tmp_path / name)[:12]] for name in ("model", "out"))
    assert scored == pytest.approx(probed, abs=1e-3)
    again = wuglab("lm", "--model_name_or_path", tmp_path / "model", "--test_file", flags[1], out="again")
    assert again["settings"]["include_punctuation"] is False


def test_only_validation_text_is_capped(wuglab, saved, corpus):
    files = ["--validation_file", corpus, "--test_file", corpus]
    counts = wuglab("lm", "--model_name_or_path", saved["masked"], *files, "--max_eval_samples", 10, "--streaming")[
        "counts"
    ]
    assert (counts["validation_inputs_scored"], counts["test_inputs_scored"]) == (10, len(CORPUS))


def test_another_models_tokenizer_is_refused(wuglab, refusal, saved, corpus, tmp_path):
    wuglab("tokenizer", "--sample", "--vocab_size", 300, out="other")
    model = ["--model_name_or_path", saved["masked"], "--tokenizer_name"]
    assert "other token ids" in refusal("lm", *model, tmp_path / "other", "--test_file", corpus)
    assert "other token ids" in refusal("minimal-pairs", *model, tmp_path / "other", "--sample")
    assert wuglab("surprisal", *model, saved["causal"] / "tokenizer.json", "--sample")["scores"]


def test_divergence_stops_the_run(refusal, flags):
    assert "not finite" in refusal("lm", *flags, "--learning_rate", 1e30, "--max_steps", 5)
