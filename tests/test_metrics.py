"""Similarity metrics and their factors, on tiny models."""

import csv
import random
import shutil
import subprocess

import evaluate
import numpy as np
import ot
import pytest
import spacy
import torch
from bert_score import BERTScorer
from helpers import CORPUS, WORDS, predictions, tiny_model, two_processes, values, write
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer
from spacy.training import Example
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, BertTokenizer

import wuglab as package
from wuglab import InputError, MetricScorer
from wuglab.data.sentence_pairs import read_pairs
from wuglab.data.synthetic_pairs import WMT, pair_sample
from wuglab.engine.states import TokenStates
from wuglab.methods.similarity.adversarial import paws_triples, with_nouns_permuted
from wuglab.methods.similarity.lexical import lex
from wuglab.methods.similarity.morphology import mor, retrofit
from wuglab.methods.similarity.remapping import maps_from
from wuglab.methods.similarity.syntactic import syn

CANDIDATES, REFERENCES = [*CORPUS[:7], "dogs , cats ."], [*CORPUS[7:14], "a dog"]


@pytest.fixture(scope="module")
def models(tmp_path_factory, saved):
    folder = tmp_path_factory.mktemp("metrics")
    pieces = ["[UNK]", "[PAD]", "[MASK]", "[CLS]", "[SEP]", *WORDS, "##s", ".", ","]
    tokenizer = BertTokenizer({piece: index for index, piece in enumerate(pieces)}, model_max_length=128)
    encoder = tiny_model("bert", tokenizer, num_hidden_layers=6)
    regressor = AutoModelForSequenceClassification.from_config(
        AutoConfig.for_model(**encoder.config.to_dict() | {"id2label": {0: "x"}})
    )
    sizes = {"d_model": 8, "d_ff": 8, "d_kv": 4, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 1}
    translator = AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model("t5", vocab_size=len(pieces), **sizes))
    translator.generation_config.suppress_tokens = list(range(5))
    for name, model in {"bert": encoder, "regressor": regressor, "translator": translator}.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    first = Transformer(str(folder / "bert"), max_seq_length=9)
    SentenceTransformer(modules=[first, Pooling(16, "cls"), Dense(16, 8), Normalize()]).save(str(folder / "sentences"))

    nlp = spacy.blank("en")
    for name in ("tagger", "morphologizer", "parser"):
        nlp.add_pipe(name, config={"min_action_freq": 1} if name == "parser" else {})
    gold = {
        "heads": [1, 1, 1],
        "deps": ["a", "ROOT", "b"],
        "tags": ["NN"] * 3,
        "morphs": ["Number=Sing"] * 3,
        "pos": ["X"] * 3,
    }
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("dog sees cat"), gold)])
    nlp.to_disk(folder / "spacy")
    return {path.name: str(path) for path in folder.iterdir()} | {"lm": str(saved["causal"]), "tokenizer": tokenizer}


@torch.no_grad()
def plain_states(models, text):
    inputs = models["tokenizer"](text, return_tensors="pt")
    states = AutoModel.from_pretrained(models["bert"])(**inputs, output_hidden_states=True).hidden_states
    return inputs.tokens(), torch.cat(states).transpose(0, 1).double().numpy()


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def scores(metric, model=None, **options):
    (found,) = MetricScorer(metric, model, **options).score(CANDIDATES, REFERENCES, REFERENCES).values()
    return found


@pytest.mark.parametrize("idf", [False, True])
def test_bertscore_equals_the_library(models, idf):
    library = BERTScorer(models["bert"], num_layers=4, idf=idf, idf_sents=REFERENCES if idf else None, nthreads=0)
    for part, wanted in zip(("precision", "recall", "f1"), library.score(CANDIDATES, REFERENCES), strict=True):
        assert scores("bertscore", models["bert"], idf=idf, bertscore_part=part) == pytest.approx(
            wanted.tolist(), abs=1e-5
        )


def test_the_mover_scores_follow_their_definitions(models):
    def distance(texts, power):
        states = (plain_states(models, text) for text in texts)
        one, other = (unit(own[[token not in ("##s", ".", ",") for token in tokens], -1]) for tokens, own in states)
        return ot.emd2([], [], ot.dist(one, other, "euclidean") ** power)

    pairs = list(zip(CANDIDATES, REFERENCES, strict=True))
    assert scores("moverscore", models["bert"]) == pytest.approx(
        [1 / (1 + distance(own, 1)) for own in pairs], abs=1e-4
    )
    moved = scores("xmoverscore", models["bert"], lm_weight=0)
    assert moved == pytest.approx([1 - distance(own, 2) for own in pairs], abs=1e-4)
    assert scores("moverscore", models["bert"], ngram=2) != scores("moverscore", models["bert"])

    lm = package.Scorer(models["lm"])
    ids = lm.tokenizer("dogs, cats.", add_special_tokens=False, return_tensors="pt").input_ids
    fluent = MetricScorer("xmoverscore", models["bert"], language_model=models["lm"])
    wanted = [pytest.approx(moved[-1] - 0.1 * lm.model(ids, labels=ids).loss.item(), abs=1e-4), None]
    assert fluent.score([CANDIDATES[-1], "dog"], sources=[REFERENCES[-1]] * 2)["xmoverscore"] == wanted


def test_sbert_wk_equals_its_definition_by_qr(models):
    def vector(text):
        tokens, weights = [], []
        for layers in plain_states(models, text)[1][:-1, 2:]:
            novelty, alignment = [], []
            for at, own in enumerate(layers):
                near = np.array([*layers[max(0, at - 2) : at], *layers[at + 1 : at + 3]])
                basis = np.linalg.qr(near.T)[0]
                projection = basis @ basis.T @ own
                novelty.append(np.linalg.norm(own - projection) / np.linalg.norm(own))
                alignment.append(1 / ((len(near) + 1) * (unit(near) @ unit(projection)).mean()))
            tokens.append((np.array(novelty) / sum(novelty) + np.array(alignment) / sum(alignment)) @ layers)
            weights.append(np.var((unit(layers[1:]) * unit(layers[:-1])).sum(1)))
        return unit(np.array(weights) @ np.array(tokens))

    wanted = [vector(one) @ vector(other) for one, other in zip(CANDIDATES, REFERENCES, strict=True)]
    assert scores("sbert_wk", models["bert"]) == pytest.approx(wanted, abs=1e-4)


def test_embeddings_and_regressors_equal_their_models(models):
    library = SentenceTransformer(models["sentences"])
    wanted = (library.encode(CANDIDATES) * library.encode(REFERENCES)).sum(1)
    assert scores("labse", models["sentences"]) == pytest.approx(wanted, abs=1e-5)
    model = AutoModelForSequenceClassification.from_pretrained(models["regressor"])
    wanted = model(**models["tokenizer"](REFERENCES, CANDIDATES, padding=True, return_tensors="pt")).logits[:, 0]
    assert scores(f"bleurt:{models['regressor']}") == pytest.approx(wanted.tolist(), abs=1e-4)


def test_one_pass_serves_all_metrics_and_no_score_depends_on_the_others(models, monkeypatch):
    names = ["bertscore", "moverscore", "sbert_wk", "bert_mean", "sbert", "chrf", "bleu"]
    candidates, references = [*CANDIDATES, "", "dog " * 400], [*REFERENCES, "a dog", "a dog"]
    calls, original = [], TokenStates.token_states
    monkeypatch.setattr(TokenStates, "token_states", lambda *given: calls.append(given[1]) or original(*given))
    together = MetricScorer(names, models["sentences"]).score(candidates, references)
    assert len(calls) == 1 and len(set(calls[0])) == len(calls[0])
    assert [together[name][-2] for name in names] == [0, None, None, None, None, 0, 0]
    for name in names:
        alone = MetricScorer(name, models["sentences"], fast_path=False)
        found = [alone.score([one], [other])[name][0] for one, other in zip(candidates, references, strict=True)]
        assert found == pytest.approx(together[name], abs=1e-4)


def test_our_metrics_load_in_evaluate_and_others_load_here(models, tmp_path):
    module = evaluate.load(package.EVALUATE_MODULE, "bertscore", cache_dir=str(tmp_path))
    found = module.compute(predictions=CANDIDATES, references=REFERENCES, model_name_or_path=models["bert"])
    assert found["scores"] == scores("bertscore", models["bert"])
    source = (
        "def longer(candidates, references):\n    return [len(a) - len(b) for a, b in zip(candidates, references)]\n"
    )
    wanted = [len(one) - len(other) for one, other in zip(CANDIDATES, REFERENCES, strict=True)]
    assert scores(f"python:{write(tmp_path / 'own.py', source)}:longer") == wanted
    source = """import datasets
import evaluate
class Length(evaluate.Metric):
    def _info(self):
        text = datasets.Value("string")
        return evaluate.MetricInfo("", "", datasets.Features({"predictions": text, "references": text}))
    def _compute(self, predictions, references):
        return {"other": 0, "gap": len("".join(predictions)) - len("".join(references))}
"""
    assert scores(f"evaluate:{write(tmp_path / 'length.py', source)}:gap") == wanted


def test_the_factors_have_their_published_values():
    assert syn([1, 2, -1], [-1, 0, 0]) == pytest.approx(2 / 3) and syn([], [-1]) is None
    assert syn([1, 3, 3, -1, 3], [2, 2, 4, 4, -1, 4]) == pytest.approx(10 / 11)
    assert lex("the cat sat down", "the the cat") == pytest.approx(0.477688, abs=1e-6) and lex("a", "") == 0
    vectors = retrofit({"a": np.array([2.0, 0]), "b": np.array([0, 3.0]), "4": np.ones(2)}, [("A", "b"), ("b", "4")])
    assert (vectors["a"].tolist(), vectors["b"].tolist()) == ([0.5, 0.5], [0, 1])
    assert mor(vectors, ["A x", "b"]) == pytest.approx(0.5**0.5) and mor(vectors, ["x", "b"]) is None


def test_the_maps_undo_a_rotation_and_a_shift():
    rng = np.random.default_rng(0)
    sources, rotation = rng.normal(size=(50, 4)), np.linalg.qr(rng.normal(size=(4, 4)))[0]
    assert np.allclose(maps_from(sources, sources @ rotation)["clp"], rotation, atol=1e-5)
    assert np.allclose(abs(maps_from(sources + np.eye(4)[1], sources)["umd"]), np.eye(4)[1])


@given(st.lists(st.sampled_from(["Dog", "dog", "cat", "wug"]), max_size=5), st.integers(0, 99))
def test_permuted_nouns_change_the_text_and_nothing_else(nouns, seed):
    text = "".join(f'"{noun}",  ' for noun in nouns)
    found = with_nouns_permuted(text, [(8 * at + 1, 8 * at + 4) for at in range(len(nouns))], seed)
    if len({noun.lower() for noun in nouns}) < 2:
        assert found is None
    else:
        assert found.lower() != text.lower() and sorted(found.lower()) == sorted(text.lower())


def test_paws_triples_use_no_sentence_twice():
    pairs = [("a b c", "c b a", False), ("a b c", "a x y", True), ("a b z", "a b c", True), ("c b a", "q r s", True)]
    assert paws_triples(pairs, 9) == paws_triples(pairs[::-1], 9) == [("c b a", "q r s", "a b c")]


@pytest.mark.parametrize(
    "content",
    [
        'g\tf\t2012\t1\t4.5\t"An open quote\tb\textra\tfields\ng\tf\t2012\t2\t1\tc\td\n',
        '\ufeffTitle\r\nREF\tMT\tScore\r\n"An open quote\tb\t4,5\r\n\r\nc\td\t1\r\n',
        '4.5\t"An open quote\tb\n1\t"c"\td\n',
    ],
)
def test_no_row_is_lost(tmp_path, content):
    pairs = read_pairs(write(tmp_path / "pairs.tsv", content), None, "utf-8", None, None)
    assert [own[:4] for own in pairs] == [("b", '"An open quote', None, 4.5), ("d", "c", None, 1)]


def test_columns_are_found_in_any_row_and_an_empty_one_is_absent(tmp_path):
    lines = '{"mt": "a", "ref": "", "src": ["b"]}\n{"mt": "", "src": "c", "score": 2}\n'
    pairs = read_pairs(write(tmp_path / "pairs.jsonl", lines), None, "utf-8", None, None)
    assert [own[:4] for own in pairs] == [("a", None, "b", None), ("", None, "c", 2)]


def test_a_row_of_totals_is_no_pair(tmp_path):
    with pytest.raises(InputError, match="line 3"):
        read_pairs(write(tmp_path / "p.csv", "mt,ref,score\na,b,1\nTotal,,1\n"), None, "utf-8", None, None)


def test_options_from_python_are_checked():
    with pytest.raises(InputError, match="moverscore_form must be"):
        MetricScorer("moverscore", moverscore_form="Inverse")
    assert MetricScorer("bleu").score(["我喜欢猫。"], ["我很喜欢猫。"], target_language="zh")["bleu"][0] > 0.5


def test_the_human_score_is_a_factor_under_its_own_name(wuglab, tmp_path):
    table = write(tmp_path / "s.csv", "score,lex,fasttext\n1,2,1\n2,1,3\n3,5,2\n4,4,5\n")
    assert values(wuglab("metric-regression", "--scores_file", table), "coef_sem", "test", set="fasttext")


def test_wmt_mixes_neither_test_sets_nor_segments(wuglab, tmp_path):
    folder = shutil.copytree(pair_sample(WMT), tmp_path / "wmt")
    flags = ["metric-wmt", "--dataset_name", folder, "--language_pairs", "qaa-en"]
    whole = wuglab(*flags, "--metrics", "chrf")
    for name in ("newstestB.system.1.qaa-en", "newstestB-qaaen-ref.en"):
        write(folder / name, "other\n" * 20)
    assert wuglab(*flags, "--metrics", "chrf", out="again")["scores"] == whole["scores"]
    lines = (tmp_path / "out/metric-scores.tsv").read_text().splitlines(keepends=True)
    part = wuglab(*flags, "--scores_file", write(tmp_path / "part.tsv", "".join(lines[::3])), out="part")
    assert values(part, "system_pearson", "test") == [None]


def test_roles_are_not_guessed_from_position(tmp_path):
    with pytest.raises(InputError, match="--layout"):
        read_pairs(write(tmp_path / "pairs.tsv", "0.3\ta\tb\n-1\tc\td\n"), None, "utf-8", None, None)


def test_pairs_in_another_language_are_refused(refusal, tmp_path):
    path = write(tmp_path / "pairs.tsv", "1\tThe dog is here\tDer Hund ist hier\n" * 100)
    assert "does not look like en" in refusal("metric-scores", "--pairs_file", path)


def test_a_sweep_goes_from_a_table_to_the_report(wuglab, models, tmp_path):
    rng = random.Random(0)
    rows = [f"{rng.choice(CORPUS)}\t{text}\t{rng.random()}\n" for text in [*CORPUS, ""]]
    settings = [f"pairs={tmp_path / 'pairs.tsv'}"]
    write(tmp_path / "pairs.tsv", "ref\tmt\tscore\n" + "".join(rows))
    settings += [f"metrics=[chrf, 'bertscore:{models['bert']}']"]
    settings += [f"{stage}.spacy_models=en={models['spacy']}" for stage in ("scores", "adversarial")]
    assert wuglab("sweep", "--config", "explain_metrics", "--set", *settings)["counts"]["failed"] == 0
    with next(tmp_path.glob("out/runs/scores/*/*/scores.csv")).open() as file:
        last = list(csv.DictReader(file))[-1]
    assert [last[name] for name in ("syn", "lex", "mor", "bertscore")] == ["", "0.0", "", "0.0"]
    page = next(tmp_path.glob("out/runs/report/*/*/report.html")).read_text()
    assert "Factor weights: regression, drawn" in page and "Adversarial test: adversarial, drawn" in page


def test_saved_vectors_and_two_processes_give_the_same_scores(wuglab, models, tmp_path):
    flags = ["metric-scores", "--sample", "--model_name_or_path", models["bert"]]
    wuglab(*flags)
    vectors = ["--vectors_file", tmp_path / "out/mor_vectors.txt", "--max_pairs", 3]
    subprocess.run(two_processes("-m", "wuglab", *flags, *vectors, "--output_dir", tmp_path / "two"), check=True)
    whole, names = predictions(tmp_path / "out"), ("sem", "syn", "lex", "mor", "bertscore")
    part = predictions(tmp_path / "two")
    assert len(part) == 3
    for row in part:
        assert [row[name] for name in names] == pytest.approx([whole[row["id"]][name] for name in names], abs=1e-5)


@pytest.mark.parametrize("by", ["sentence", "word"])
def test_a_translated_set_is_scored_across_languages(wuglab, refusal, models, tmp_path, by):
    table = write(
        tmp_path / "pairs.tsv",
        "ref\tmt\tscore\n" + "".join(f"{a}\t{b}\t1\n" for a, b in zip(CORPUS[:30], CORPUS[30:60], strict=True)),
    )
    translator = ["--translation_model", models["translator"]]
    wuglab("metric-scores", "--pairs_file", table, "--translate_to", "qaa", *translator, out="set")
    pairs = tmp_path / "set/pairs.jsonl"
    flags = ["metric-scores", "--pairs_file", pairs, "--factors", "lex", "--lex_translation", by, "--lm_weight", 0]
    flags += ["--metrics", f"xmoverscore:{models['bert']}"]
    assert "needs translations" in refusal(*flags)
    first = wuglab(*flags, *translator, "--parallel_file", pairs)
    flags += ["--translations_file", tmp_path / "out/translations.jsonl"]
    assert wuglab(*flags, "--map_file", tmp_path / "out/map.safetensors", out="again")["scores"] == first["scores"]
    assert wuglab(*flags, out="unmapped")["scores"] != first["scores"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1,1 1,2,3 1,4,2 1,3,5", "constant"),
        ("1,2,1 2,4,3 3,6,2 4,8,5", "follows from"),
        ("1,2,1 2,3,nan 3,1,2 4,4,5", "line 3"),
        ("1,2,1 2,,3 3,1,2 4,4,5", "only 3 rows"),
    ],
)
def test_a_regression_that_cannot_be_run_says_why(refusal, tmp_path, rows, message):
    assert message in refusal(
        "metric-regression", "--scores_file", write(tmp_path / "s.csv", "\n".join(["sem,lex,own", *rows.split()]))
    )


def test_the_samples_run(wuglab, tmp_path):
    weights = wuglab("metric-regression", "--sample", out="weights")
    assert values(weights, "coef_lex", "test") == pytest.approx([3 / 12**0.5, 1 / 11**0.5], abs=0.1)
    assert values(wuglab("metric-adversarial", "--sample", out="triples"), "adversary_mean", "test", set="lex") == [1]
    first = wuglab("metric-wmt", "--sample", "--ensembles", "bleu+chrf", "--search_size", 2)
    for lp, other in (("qaa-en", "qab-en"), ("qab-en", "qaa-en")):
        rows = [row for row in first["scores"] if row["metric"] == "segment_pearson"]
        best = max((row for row in rows if row["set"] == other and "members" not in row), key=lambda row: row["value"])
        assert [row["members"] for row in rows if row["set"] == lp and "members" in row] == [best["method"]]
    flags = ["--dataset_name", pair_sample(WMT), "--scores_file", tmp_path / "out/metric-scores.tsv"]
    again = wuglab("metric-wmt", *flags, out="again")
    assert values(again, "system_pearson", "test", method="chrf") == values(
        first, "system_pearson", "test", method="chrf"
    )
    wuglab("report", "--runs", tmp_path / "out", out="report")
    assert "segment pearson" in (tmp_path / "report/report.html").read_text()
