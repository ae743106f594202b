"""What an interruption or a full disk may cost, and whose files may go."""

import errno
import json
import shutil
import signal

import pytest
from helpers import TINY, write

from wuglab.runs.output import SCRATCH, OutputFolder, is_whole_checkpoint

AGAIN = "--overwrite_output_dir"
BASELINE = ["minimal-pairs", "--sample", "--methods", "frequency"]


def content(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


def assert_exits(status, wuglab, *command):
    with pytest.raises(SystemExit) as stop:
        wuglab(*command)
    assert stop.value.code == status


@pytest.mark.parametrize(
    "command",
    [BASELINE, *([name, "--sample"] for name in ("childes", "convert", "idiom-corpus", "tokenizer", "compare"))],
    ids=lambda command: command[0],
)
def test_an_earlier_output_stays_whole_if_its_replacement_fails(wuglab, tmp_path, monkeypatch, command):
    wuglab(*command)
    before = content(tmp_path / "out")
    monkeypatch.setattr("wuglab.results.record.Results.save", failing(OSError(errno.ENOSPC, "No space left on device")))
    assert_exits(1, wuglab, *command, AGAIN)
    assert content(tmp_path / "out") == before


@pytest.mark.parametrize(
    "said",
    [
        "Error while serializing: I/O error: No space left on device (os error 28)",
        "[enforce fail at inline_container.cc:672] . unexpected pos 1024 vs 920",
        "227328 requested and 202720 written",
    ],
)
def test_a_librarys_word_for_a_full_disk_is_one_message(wuglab, tmp_path, monkeypatch, capsys, said):
    monkeypatch.setattr("wuglab.results.record.Results.save", failing(RuntimeError(said)))
    assert_exits(1, wuglab, *BASELINE)
    assert ": No space left on device. Mend" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_another_error_is_not_taken_for_a_full_disk(wuglab, monkeypatch):
    monkeypatch.setattr("wuglab.results.record.Results.save", failing(TypeError("an unexpected positional argument")))
    with pytest.raises(TypeError):
        wuglab(*BASELINE)


def test_what_a_killed_run_left_is_no_obstacle_and_goes(wuglab, tmp_path):
    left = write(tmp_path / "out" / f"{SCRATCH}.new/words.csv", "half")
    wuglab(*BASELINE)
    assert not left.parent.exists() and not (tmp_path / "out/words.csv").exists()


def test_a_folder_in_use_is_refused(refusal, tmp_path):
    with OutputFolder(tmp_path / "out", [], overwrite=True, resume=False).held():
        assert "another run is using it" in refusal(*BASELINE, AGAIN)


def test_an_interrupt_waits_for_the_new_output(wuglab, tmp_path, monkeypatch):
    results, discard = wuglab(*BASELINE), OutputFolder.discard
    monkeypatch.setattr(OutputFolder, "discard", lambda *own: (discard(*own), signal.raise_signal(signal.SIGINT)))
    assert wuglab(*BASELINE, AGAIN)["scores"] == results["scores"]


@pytest.mark.parametrize("command", [["profile"], ["sweep", "--command", "surprisal", "--check_options", "false"]])
def test_a_mistyped_model_costs_no_earlier_run(refusal, tmp_path, monkeypatch, command):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", failing(OSError("No such repository")))
    write(tmp_path / "out/.wuglab.json", json.dumps({"files": ["results.json"], "identity": {"command": command[0]}}))
    earlier = write(tmp_path / "out/results.json", "{}")
    assert "dmo: no such path" in refusal(*command, "--sample", "--model_name_or_path", "dmo", AGAIN)
    assert earlier.exists()


def test_overwriting_removes_no_file_of_the_users(wuglab, refusal, tmp_path):
    wuglab("childes", "--sample")
    notes = write(tmp_path / "out/data/README.txt", "mine")
    assert "README.txt: wuglab did not write this" in refusal("childes", "--sample", AGAIN)
    notes.rename(tmp_path / "out/notes.txt")
    wuglab("childes", "--sample", AGAIN)
    assert (tmp_path / "out/notes.txt").read_text() == "mine"

    wuglab("metric-scores", "--sample", "--factors", "sem", out="scores")
    write(tmp_path / "scores/pairs.jsonl", "mine")  # The command writes such a file with other flags.
    assert "did not write this" in refusal("metric-scores", "--sample", "--factors", "sem", AGAIN, out="scores")


def test_a_checkpoint_is_not_whole_while_it_is_written_again(wuglab, corpus, tmp_path, monkeypatch):
    command = ["lm", "--train_file", corpus, *TINY, "--max_steps", 4, "--save_steps", 2]
    results = wuglab(*command)
    monkeypatch.setattr("transformers.Trainer._save_optimizer_and_scheduler", failing(KeyboardInterrupt))
    assert_exits(130, wuglab, *command, "--resume_from_checkpoint", tmp_path / "out/checkpoint-2")
    assert [is_whole_checkpoint(tmp_path / f"out/checkpoint-{step}") for step in (2, 4)] == [True, False]
    assert json.loads((tmp_path / "out/results.json").read_text()) == results


def test_only_scoring_with_the_flag_to_resume_removes_no_model(wuglab, corpus, tmp_path):
    wuglab("lm", "--train_file", corpus, *TINY, "--max_steps", 1)
    wuglab("lm", "--model_name_or_path", tmp_path / "out", "--test_file", corpus, "--resume_from_checkpoint")
    assert (tmp_path / "out/model.safetensors").exists()


def test_a_corpus_is_whole_after_an_interrupted_clean_up(wuglab, tmp_path, monkeypatch):
    expected, remove = wuglab("entitycs", "--sample", out="unbroken")["scores"], shutil.rmtree

    def remove_a_part(path, **options):
        for marker in path.rglob("articles/0*"):
            marker.unlink()
            raise KeyboardInterrupt
        remove(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", remove_a_part)
        assert_exits(130, wuglab, "entitycs", "--sample")
    assert not (tmp_path / "out/checkpoint-0").exists()
    assert json.loads((tmp_path / "out/results.json").read_text())["scores"] == expected


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["lm", "--sample", *TINY, "--max_words_seen", "1000000M"], "over 50,000,000 steps"),
        (["sweep", "--command", "lm", "--seeds", *range(10_001)], "over 10,000 runs"),
    ],
    ids=["words", "runs"],
)
def test_a_size_past_its_limit_is_refused(refusal, command, message):
    assert message in refusal(*command)
