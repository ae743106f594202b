import json
import shutil
import subprocess
import sys
from collections import Counter
from itertools import islice
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from helpers import CORPUS, ROOT, two_processes, values, weights, write
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from wuglab.data import spans
from wuglab.data.corpora import CorpusReader
from wuglab.data.tasks.synthetic import task_sample
from wuglab.methods.mlm.inputs import InputRules, Inputs
from wuglab.methods.mlm.languages import LanguageRows, held_out_bins
from wuglab.methods.mlm.masking import Masker, MaskingRule, Row
from wuglab.methods.mlm.rows import RowOrder
from wuglab.methods.mlm.sentences import SentenceRules, Sentences
from wuglab.methods.mlm.span_ids import FIRST, ID, INSIDE, flagged_ids
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments
from wuglab.runs.recipes import read_recipe

MLM, UNTOUCHED = (0.12, 0.015, 0.015), (0, 0, 0)
# Masked, random, and unchanged with loss: inside entities, and outside them.
RATES = {
    "mlm": (MLM, MLM),
    "wep": ((0.8, 0, 0.2), UNTOUCHED),
    "pep_mrs": ((0.8, 0.1, 0.1), UNTOUCHED),
    "pep_ms": ((0.8, 0, 0.2), UNTOUCHED),
    "pep_m": ((0.8, 0, 0), UNTOUCHED),
    "wep_mlm": ((0.4, 0, 0.1), MLM),
    "pep_ms_mlm": ((0.4, 0, 0.1), MLM),
}
SHORT = ["--trainable_layers", 1, "--learning_rate", 1e-2, "--per_device_train_batch_size", 4]


@pytest.fixture
def published(tmp_path):
    """In the layout of huawei-noah/entity_cs."""
    for language, size in (("en", 100), ("de", 80), ("fr", 20)):
        rows = [{"id": n, "en_sentence": f"<en>wug</en> {text}"} for n, text in enumerate(CORPUS[:size])]
        for row in rows if language != "en" else ():
            row |= {
                "cs_sentence": row["en_sentence"].replace("en>", f"{language}>").replace(">wug<", ">green dog<"),
                "language": language,
            }
        (tmp_path / "hub/data" / language).mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / "hub/data" / language / "part-0.parquet")
    return tmp_path / "hub"


@pytest.mark.parametrize("strategy", RATES)
def test_each_strategys_rates(tokenizer, tmp_path, monkeypatch, strategy):
    recipe = read_recipe(ROOT / f"pretraining/recipes/entitycs_{strategy}.yaml")
    flags = [f"--{name}={value}" for name, value in recipe.items() if name in MaskingRule.__dataclass_fields__]
    monkeypatch.setattr("sys.argv", ["lm", *flags, "--output_dir=x"])
    rule, _ = parse_arguments("", MaskingRule, OutputArguments)
    (flagged,) = flagged_ids(tokenizer, [spans.from_tags("the <de>green dog runs</de> <en>wug</en> sleeps .")])
    inside, ids = np.array(flagged) >= INSIDE, np.array(flagged) & ID
    batch = Masker(rule, tokenizer, 0)([Row(flagged if rule.span_unit else ids, n, 0, 0) for n in range(20_000)])
    assert (batch["labels"][:, [0, -1]] == -100).all()
    shown, predicted = batch["input_ids"][:, 1:-1].numpy(), batch["labels"][:, 1:-1].numpy() != -100
    masked, same = shown == tokenizer.mask_token_id, shown == ids
    assert inside.tolist() == [False, True, True, True, True, False, False] and (predicted | same).all()
    for where, expected in zip((inside, ~inside), RATES[strategy], strict=True):
        found = [own[:, where].mean() for own in (masked, ~masked & ~same, same & predicted)]
        assert found == pytest.approx(expected, abs=0.008) and [own == 0 for own in found] == [
            own == 0 for own in expected
        ]
    together = [(own[:, 1:4] == own[:, 1:2]).all() for own in (masked, predicted)]
    assert all(together) == strategy.startswith("wep") and (masked[:, 3] != masked[:, 4]).any()


@given(
    st.lists(
        st.tuples(st.sampled_from(["", " ", ", (", " a < b "]), st.sampled_from(["wug", "北京", "a dog"])),
        min_size=1,
        max_size=4,
    )
)
def test_ids_are_those_of_the_text_without_tags(tokenizer, parts):
    text = spans.from_tags("".join(f" {before}<de>{entity}</de>" for before, entity in parts).strip() + ".")
    plain, offsets = spans.split_marks(text)
    assert [plain[start:end] for start, end in offsets] == [entity for _, entity in parts]
    assert spans.marked(plain, offsets) == text
    flagged = np.array(flagged_ids(tokenizer, [text])[0])
    assert (flagged & ID).tolist() == tokenizer(plain, add_special_tokens=False).input_ids
    assert ((flagged & FIRST) > 0).sum() == len(parts)
    assert tokenizer.decode(flagged[flagged >= INSIDE] & ID).replace(" ", "") == "".join(
        own for _, own in parts
    ).replace(" ", "")


def test_languages_by_file_name_and_groups_of_tagged_lines(tmp_path):
    names = {
        "wiki.de.txt": "de",
        "zh_Hans.txt": "zh_Hans",
        "cc100/fr.dev.txt": "fr",
        "train-ceb.txt": "ceb",
        "wiki_fi.txt": "fi",
    }
    for name, language in names.items():
        write(tmp_path / name, f"to <en>{language}</en> now")
    found = CorpusReader(reads_tags=True).languages(str(tmp_path), None, False)
    passages = {language: next(corpus().read()) for language, splits in found.items() for corpus in splits.values()}
    assert passages == {language: (f"to {language} now", "to   now") for language in names.values()}


def test_an_entity_that_is_cut_stays_one(tokenizer, tmp_path):
    corpus = CorpusReader(marks_spans=True).files(
        [write(tmp_path / "a.txt", "the a <de>green dog runs see</de> cats the")]
    )
    (parts,) = Inputs(Sentences(corpus, SentenceRules()), tokenizer, InputRules(max_seq_length=6)).stream(Counter())
    masker = Masker(MaskingRule(mlm_probability=0, span_unit="whole"), tokenizer, 0)
    labels = masker([Row(ids, n, 0, 0) for n, ids in enumerate(parts)])["labels"]
    assert [tokenizer.decode(row[row != -100]) for row in labels] == [" green dog", " runs see"]


@pytest.mark.parametrize("streamed", [False, True])
def test_languages_are_drawn_by_the_exponent_and_read_in_turn(tokenizer, tmp_path, streamed):
    inputs = {}
    for language, size in (("a", 900), ("b", 100)):
        corpus = CorpusReader().files([write(tmp_path / f"{language}.txt", "wug\n" * size)])
        inputs[language] = Inputs(Sentences(corpus, SentenceRules()), tokenizer, InputRules())
    rows = LanguageRows(inputs, MaskingRule(), RowOrder(), 0.5, 4, streamed)
    drawn = list(islice(rows(0), 8000)) if streamed else [row for epoch in range(8) for row in rows(epoch)]
    languages = np.array([row.example >> 40 for row in drawn]).reshape(-1, 4)
    assert list(rows.shares.values()) == pytest.approx([0.75, 0.25]) and languages.mean() == pytest.approx(
        0.25, abs=0.03
    )
    assert (languages == languages[:, :1]).all() and (languages[:250] != languages[250:500]).any()
    small = [row.example % 2**40 for row in drawn if row.example >> 40]
    assert all(sorted(small[start : start + 100]) == list(range(100)) for start in range(0, 1500, 100))


def test_held_out_pages_are_in_no_languages_training_text(wuglab, tmp_path):
    wuglab("entitycs", "--sample")
    corpora = [splits["train"]() for splits in CorpusReader().languages(str(tmp_path / "out"), None, False).values()]
    languages = [Sentences(corpus, SentenceRules()) for corpus in corpora]
    assert len(held_out_bins(languages, 0.05, 1)) == 1
    bins = held_out_bins(languages, 0.05, 100)
    pages = [
        {
            page
            for corpus in corpora
            for (_, page), own in zip(corpus.read(), Sentences(corpus, SentenceRules()).bins(), strict=True)
            if (own in bins) == side
        }
        for side in (True, False)
    ]
    held_out = [text for corpus in corpora for text in Sentences(corpus, SentenceRules(), 0, "validation", bins).read()]
    assert (
        len(pages[0]) == 6 and not pages[0] & pages[1] and len(held_out) == 0.05 * sum(own.count() for own in corpora)
    )


@pytest.mark.parametrize("strategy", RATES)
def test_from_dump_to_checkpoint(wuglab, saved, tmp_path, strategy):
    wuglab("entitycs", "--sample", out="corpus")
    flags = ["--model_name_or_path", saved["masked"], "--dataset_name", tmp_path / "corpus", "--max_eval_samples", 9]
    results = wuglab("lm", "--config", f"entitycs_{strategy}", *flags, *SHORT, "--max_steps", 12)
    first, last = values(results, "perplexity", "validation")
    assert last < first and results["counts"]["validation_inputs_scored"] == 4 * 9
    before, after = weights(saved["masked"]), weights(tmp_path / "out")
    assert {name for name in before if torch.equal(before[name], after[name])} == {
        name for name in before if ".layer.0." in name
    }
    assert len(AutoTokenizer.from_pretrained(tmp_path / "out")) == len(AutoTokenizer.from_pretrained(saved["masked"]))


def test_the_published_corpus_is_read_from_the_hub_and_streamed(wuglab, saved, published, monkeypatch, capsys):
    names = [path.relative_to(published).as_posix() for path in published.rglob("*.parquet")]
    monkeypatch.setattr(huggingface_hub, "is_offline_mode", lambda: False)
    monkeypatch.setattr(huggingface_hub, "dataset_info", lambda name, **options: SimpleNamespace(sha="0"))
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda name, **options: [*names, "README.md"])
    opened = lambda _, path, **options: (published / path.removeprefix("datasets/huawei-noah/entity_cs/")).open("rb")  # noqa: E731
    monkeypatch.setattr(huggingface_hub.HfFileSystem, "open", opened)
    flags = ["lm", "--config", "entitycs_wep", "--model_name_or_path", saved["masked"], *SHORT, "--max_steps", 3]
    flags += ["--train_languages", "de", "en", "--show_examples", 9]
    streamed = wuglab(*flags, "--streaming", out="streamed")
    assert "Ġgreen] [<mask> → Ġdog]" in capsys.readouterr().out
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, file, **options: published / file)
    stored = wuglab(*flags)
    assert values(stored, "loss", "validation", step=0) == values(streamed, "loss", "validation", step=0)
    assert values(streamed, "sampling_share") == pytest.approx([0.472, 0.528], abs=1e-3)
    assert stored["counts"]["train_inputs"] + stored["counts"]["validation_inputs"] == 180


def test_a_language_tag_is_never_masked(wuglab, saved, published, tmp_path, capsys):
    flags = [
        "lm",
        "--config",
        "entitycs_mlm",
        "--model_name_or_path",
        saved["masked"],
        "--dataset_name",
        published,
        *SHORT,
    ]
    flags += ["--insert_lang_tag", "--mlm_probability", 1, "--max_steps", 1]
    with pytest.raises(SystemExit) as stop:
        wuglab(*flags, "--show_examples", 40, "--dry_run")
    openings = {tuple(line.split()[:2]) for line in capsys.readouterr().out.splitlines()}
    assert openings == {("<s>", f"<{own}>") for own in ("de", "en", "fr")}
    assert not stop.value.code and not (tmp_path / "out").exists()
    wuglab(*flags)
    assert (
        len(AutoTokenizer.from_pretrained(tmp_path / "out")) == len(AutoTokenizer.from_pretrained(saved["masked"])) + 3
    )
    scoring = ["lm", "--model_name_or_path", tmp_path / "out", "--test_file", write(tmp_path / "de.txt", "the dog\n")]
    ways = {"unset": [], "tagged": ["--insert_lang_tag"], "plain": ["--insert_lang_tag", "false"]}
    losses = {name: values(wuglab(*scoring, *own, out=name), "loss", "test") for name, own in ways.items()}
    assert losses["unset"] == losses["tagged"] != losses["plain"]


def test_text_files_are_languages_and_steps_without_targets_do_no_harm(wuglab, refusal, saved, tmp_path):
    files = [
        write(tmp_path / "de.txt", "a <de>wug</de>\n" + "the dog\n" * 8),
        write(tmp_path / "fi/train.txt", "a dog\n"),
    ]
    flags = ["lm", "--model_name_or_path", saved["masked"], "--language_sampling_exponent", 0.5, "--max_steps", 9]
    flags += ["--span_unit", "whole", "--mlm_probability", 0, "--per_device_train_batch_size", 1, "--logging_steps", 1]
    results = wuglab(*flags, "--train_file", *files)
    assert values(results, "sampling_share", set="fi") == [0.25] and 0 in values(results, "loss")
    assert all(weight.isfinite().all() for weight in weights(tmp_path / "out").values())
    assert "have no spans" in refusal(*flags, "--train_file", files[1], out="a")
    assert "has no sv. It has de fi" in refusal(*flags, "--train_file", *files, "--train_languages", "sv", out="a")
    bad = write(tmp_path / "a.jsonl", json.dumps({"text": "a dog", "spans": [[2, 9]]}))
    assert "line 1: a span is empty, outside" in refusal(*flags, "--train_file", bad, out="a")


def test_early_stopping_resuming_and_two_processes(wuglab, saved, published, tmp_path, monkeypatch):
    flags = [
        "lm",
        "--config",
        "entitycs_wep_mlm",
        "--model_name_or_path",
        saved["masked"],
        "--dataset_name",
        published,
        *SHORT,
    ]
    flags += ["--save_total_limit", 0, "--adam_epsilon", 1e-4]
    long = [*flags, "--max_steps", 400, "--save_steps", 4, "--early_stopping_patience", 2, "--learning_rate", 0.05]
    results = wuglab(*long)
    steps, expected = results["counts"]["steps"], {name: own.clone() for name, own in weights(tmp_path / "out").items()}
    assert steps == results["counts"]["saved_step"] + 8 < 400
    assert wuglab(*long, "--resume_from_checkpoint")["counts"]["steps"] == steps
    for step in range(8, steps + 1, 4):
        shutil.rmtree(tmp_path / f"out/checkpoint-{step}")
    assert wuglab(*long, "--resume_from_checkpoint")["scores"] == results["scores"]
    torch.testing.assert_close(weights(tmp_path / "out"), expected, atol=0, rtol=0)

    flags += ["--max_steps", 4, "--learning_rate", 1e-3]
    monkeypatch.setattr("wuglab.engine.trainer.LARGE_VOCABULARY", 100)
    monkeypatch.setattr("wuglab.engine.linear.WHOLE_FLOATS", 2000)
    wuglab(*flags, out="in place")
    wuglab(*flags, "--fast_path", "false", out="plain")
    subprocess.run(
        two_processes("-m", "wuglab", *flags, "--gradient_accumulation_steps", 1, "--output_dir", tmp_path / "two"),
        check=True,
    )
    for other in ("two", "in place"):
        torch.testing.assert_close(weights(tmp_path / other), weights(tmp_path / "plain"), atol=2e-5, rtol=0)


def test_the_sweep_holds_the_pretrained_model_against_the_plain_one(wuglab, saved, published, tmp_path):
    given = [f"model={saved['masked']}", f"corpus={published}", f"wikiann={task_sample('ner')}", "trainable_layers=1"]
    command = [
        sys.executable,
        "-m",
        "wuglab",
        "sweep",
        "--debug",
        "--parallel_runs",
        "2",
        "--output_dir",
        tmp_path / "sweep",
    ]
    table = subprocess.check_output([*command, "--config", "entitycs_transfer", "--set", *given], text=True)
    assert ["language", "model=plain", "config=entitycs_wep"] in [line.split() for line in table.splitlines()]
    (row,) = wuglab("compare", "--runs", tmp_path / "sweep/debug")["scores"]
    assert (row["first"], row["second"]) == ("model=plain", "config=entitycs_wep")
    listed = subprocess.check_output([*command, "--config", "entitycs_released", "--dry_run"], text=True)
    assert "model=xlmr" in listed
