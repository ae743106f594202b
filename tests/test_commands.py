import subprocess
import sys

import pytest
from helpers import ROOT, TINY

RECIPES = [
    path
    for path in sorted((ROOT / "pretraining/recipes").glob("*.yaml"))
    if not path.name.startswith(("entitycs", "idiom"))
]
BASELINE = ["minimal-pairs", "--sample", "--methods", "frequency"]


def test_help_lists_the_commands_without_torch():
    program = "import sys; sys.modules['torch'] = None; from wuglab.cli import main; main()"
    listing = subprocess.check_output([sys.executable, "-c", program, "--help"], text=True)
    assert all(f"  {name} " in listing for name in ("lm", "tokenizer", "minimal-pairs", "surprisal"))


@pytest.mark.parametrize(
    "command",
    [
        *("childes", "entitycs", "idiom-corpus", "convert", "tokenizer", "compare", "report", "metric-scores"),
        *("metric-regression", "metric-adversarial", "metric-wmt", "minimal-pairs --methods frequency"),
    ],
)
def test_a_command_without_a_model_needs_no_torch(command, tmp_path):
    program = "import sys; from wuglab.cli import main; main(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program, *command.split(), "--sample", "--output_dir", tmp_path], check=True)


@pytest.mark.parametrize(
    ("command", "own_flag"),
    [("lm", "--train_file"), ("tokenizer", "--vocab_size"), ("minimal-pairs", "--suite "), ("surprisal", "--unit")],
)
def test_help_shows_own_flags_first(wuglab, capsys, command, own_flag):
    with pytest.raises(SystemExit):
        wuglab(command, "--help")
    text = capsys.readouterr().out
    assert text.index(f"\n  {own_flag}") < text.index("\n  --output_dir")


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: path.stem)
def test_every_recipe_runs(wuglab, corpus, recipe):
    results = wuglab(
        "lm", "--config", recipe.stem, "--train_file", corpus, *TINY, "--max_steps", 2, "--probe_max_pairs", 1
    )
    assert results["counts"]["steps"] == 2


def test_flags_override_a_recipe_which_overrides_its_parent(wuglab, corpus, tmp_path):
    recipe = tmp_path / "mine.yaml"
    recipe.write_text(
        "extends: babyberta_unmasking\nadam_epsilon: 1e-5\neval_strategy: no\nmax_steps: 9\nlowercase: null\n"
    )
    settings = wuglab(
        "lm", "--config", recipe, "--train_file", corpus, *TINY, "--max_steps", 1, "--hub_token", "secret"
    )["settings"]
    names = ("num_mask_patterns", "leave_unmasked_prob", "adam_epsilon", "max_steps", "lowercase")
    assert [settings[name] for name in names] == [10, 0.1, 1e-5, 1, False]
    assert "secret" not in str(settings)


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"\n \n", ["lm", "--train_file", "input"], "input: the corpus is empty"),
        (b"", ["lm", "--train_file", "absent.txt"], "absent.txt: no such file"),
        (b"a\nb\nc\n", ["minimal-pairs", "--suite", "input", "--suite_format", "zorro"], "line 3: an odd number"),
        (b"a\nb\n", ["minimal-pairs", "--suite", "input"], "never guessed"),
        (b"learning_rat: 1\n", ["lm", "--config", "input"], "unknown key 'learning_rat'. Did you mean learning_rate?"),
        (b"max_steps: many\n", ["lm", "--config", "input"], "input, key 'max_steps'"),
        (b"seed: 1\nseed: 2\n", ["lm", "--config", "input"], "line 2: not valid YAML (the key seed is repeated)"),
        (b"a: [\n", ["lm", "--config", "input"], "not valid YAML"),
        (b"", ["lm", "--config", "absent"], "The recipes are aochildes, babyberta"),
        (b"ok\n" * 9000 + b"caf\xe9\n", ["lm", "--train_file", "input"], "input, line 9001: not valid utf-8"),
        (
            b"ok\n" * 9000 + b"caf\xe9\n",
            ["tokenizer", "--train_file", "input", "--tokenizer_type", "unigram"],
            "line 9001",
        ),
        (b"a .\n", ["lm", "--config", "babyberta", "--train_file", "input"], "Lower --min_sentence_length"),
        (b"a .\n", ["lm", "--train_file", "input", "--streaming"], "needs --max_steps"),
        (b"a .\n", ["lm", "--train_file", "input", "--hidden_size", 30], "make no roberta model"),
        (b"a .\n", ["lm", "--train_file", "input", "--mlm_probability", "often"], "--mlm_probability"),
        (b"", ["lm", "--max_step", 1], "Did you mean --max_steps?"),
        (b"", ["minimal-pairs", "--sample", "--model_name_or_path", "./absent"], "./absent: no such file or folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gives_one_message_and_no_folder(refusal, tmp_path, monkeypatch, content, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "input").write_bytes(content)
    assert message in refusal(*arguments)
    assert not (tmp_path / "out").exists()


def test_overwriting_removes_only_what_wuglab_wrote(wuglab, refusal, corpus, tmp_path):
    out, train = tmp_path / "out", ["lm", "--train_file", corpus, *TINY, "--max_steps", 1]
    wuglab(*train)
    (out / "notes.txt").write_text("mine")
    (out / "checkpoint-best").mkdir()
    assert "not empty" in refusal(*train)
    assert "no such file" in refusal("lm", "--train_file", "absent.txt", "--overwrite_output_dir")
    assert "remove this input" in refusal(*train, "--model_name_or_path", out, "--overwrite_output_dir")
    assert "output of `wuglab lm`" in refusal(*BASELINE, "--overwrite_output_dir")
    assert "Evaluation needs" in refusal(*train, "--overwrite_output_dir", "--eval_on_start")
    assert "not usable" in refusal(*train, "--overwrite_output_dir", "--optim", "adamw_bnb_8bit")
    assert "not in --output_dir" in refusal(*train, "--resume_from_checkpoint", out / "checkpoint-1", out="elsewhere")
    assert (out / "model.safetensors").exists()
    wuglab(*train, "--overwrite_output_dir", "--save_strategy", "no")
    assert "no checkpoint to resume" in refusal(*train, "--resume_from_checkpoint")
    left = {path.name for path in out.iterdir()}
    assert {"notes.txt", "checkpoint-best"} <= left and "checkpoint-1" not in left


def test_another_programs_results_are_not_replaced(refusal, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/results.json").write_text("theirs")
    assert "did not write this" in refusal(*BASELINE, "--overwrite_output_dir")
    assert (tmp_path / "out/results.json").read_text() == "theirs"
