from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from helpers import CORPUS, MASKED, conllu, tiny_model, write
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path
from scipy.stats import spearmanr
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoModel

from wuglab import InputError
from wuglab.data.tasks.layouts import Layout
from wuglab.data.tasks.sources import Source
from wuglab.data.treebanks import SUFFIXES, Tree, TreeReader
from wuglab.engine.states import WordStates, word_pieces
from wuglab.engine.tokenizers import wrap_tokenizer
from wuglab.methods.syntax.baselines import decayed, redraw_layers
from wuglab.methods.syntax.labels import control_labeller, labeller
from wuglab.methods.syntax.metrics import Outcome, score_depths, score_distances
from wuglab.methods.syntax.probes import Example, ProbeShape, new_probe
from wuglab.methods.syntax.trees import TreeSet, spanning_trees

FRENCH = "# sent_id = s1\n" + conllu(
    "1 Il 2", "2 parle 0", "2.1 x _", "3-4 du _", "3 de 5", "4 le 5", "5 10~000 2", "6 # 5"
)


def read(path, counts=None, **options):
    return TreeReader(**options).read([Source(path, "train")], Counter() if counts is None else counts)


def tree_set(heads, tags=None):
    rows = [["", "w", "", tag, "", "", "", "dep"] for tag in tags or ["X"] * len(heads)]
    return TreeSet("", "", [Tree("", 0, rows, heads)])


@pytest.mark.parametrize("content", [FRENCH, "\ufeff\n" + FRENCH.replace("\n", "\r\n") + " \r\n\r\n", FRENCH.rstrip()])
def test_words_or_merged_tokens(tmp_path, content):
    path = write(tmp_path / "a.conllu", content)
    assert [(tree.words, tree.heads) for tree in read(path)] == [
        (["Il", "parle", "de", "le", "10 000", "#"], [1, -1, 4, 4, 1, 4])
    ]
    (merged,) = read(path, merge_multiword_tokens=True)
    assert (merged.words, merged.heads) == (["Il", "parle", "du", "10 000", "#"], [1, -1, 3, 1, 3])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["1 a 2", "2 b 1", "3 c 0"], r"line 12 \(sentence bad\): word . is in a cycle"),
        (["1 a 0", "2 b _"], r"line 12 \(sentence bad\): word 2 has no head"),
        (["1 a 0", "2 b 7"], "word 2 has no head"),
    ],
)
def test_a_broken_tree_is_named(tmp_path, words, message):
    path, counts = write(tmp_path / "a.conllu", f"{FRENCH}# sent_id = bad\n{conllu(*words)}{FRENCH}"), Counter()
    with pytest.raises(InputError, match=message):
        read(path)
    assert [tree.number for tree in read(path, counts, skip_invalid_trees=True)] == [0, 2] and counts.total() == 1
    assert [tree.number for tree in read(path, lines_to_skip=[f"{11 + len(words)}-{11 + len(words)}"])] == [0, 1]


def test_the_hubs_form_and_uds_file_names(tmp_path):
    row = {
        "tokens": ["de", "le", "x"],
        "head": [3, 3, 0],
        "upos": ["ADP", "DET", "X"],
        "mwt": [{"id": "1-2", "form": "du"}],
    }
    pq.write_table(pa.Table.from_pylist([row]), write(tmp_path / "parquet/fr_gsd/dev.parquet", ""))
    for name in ("cs_pdt-ud-train-c.conllu", "cs_pdt-ud-train-l.conllu", "cs_pdt-ud-train.txt"):
        write(tmp_path / "UD_Czech-PDT" / name, "")
    layout = Layout(str(tmp_path), None, None, None, SUFFIXES)
    assert len(layout.sources(layout.find("cz", "train"), "train", "utf-8")) == 2
    (tree,) = TreeReader(True).read(layout.sources(layout.find("fr", "validation"), "validation", "utf-8"), Counter())
    assert (tree.words, tree.heads, tree.column(3)) == (["du", "x"], [1, -1], ["ADP", "X"])


@st.composite
def forests(draw):
    order = draw(st.permutations(range(draw(st.integers(1, 9)))))
    heads = {word: draw(st.sampled_from([-1, *order[:at]])) for at, word in enumerate(order)}
    return [heads[word] for word in range(len(order))]


@given(forests())
def test_gold_distances_are_path_lengths(heads):
    graph = np.zeros((len(heads) + 1,) * 2)
    graph[range(len(heads)), heads] = 1
    paths, trees = shortest_path(graph, directed=False), tree_set(heads)
    assert (trees.gold("distances")[0] == paths[:-1, :-1]).all() and (
        trees.gold("depths")[0] == paths[-1, :-1] - 1
    ).all()


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.integers(0, 999))
def test_spanning_trees_equal_a_stable_kruskal(left_out, seed):
    distances = np.random.default_rng(seed).integers(0, 3, (len(left_out),) * 2)
    parts, expected = list(range(len(left_out))), []
    for one, other in sorted(combinations(np.flatnonzero(~np.array(left_out)).tolist(), 2), key=distances.__getitem__):
        if parts[one] != parts[other]:
            parts = [parts[one] if part == parts[other] else part for part in parts]
            expected.append((one, other))
    assert spanning_trees(distances[None], np.array([left_out])) == [sorted(expected)]


def test_metrics_on_one_sentence():
    (group,) = tree_set([1, 3, 0, -1, 3, 4], ["ADJ", "NOUN", "X", "VERB", "PUNCT", "X"]).groups
    predicted, outcome = np.abs(np.arange(6)[:, None] - np.arange(6)), Outcome()
    score_distances(outcome, group, predicted[None])
    score_depths(outcome, group, np.array([[3.0, 2, 4, 1, 0, 1]]))
    figures = {metric: (value, n) for metric, value, n, keys in outcome.figures() if not keys}
    assert outcome.items[0]["gold"] and group.edges == [[(0, 1), (0, 2), (1, 3), (3, 5)]]
    assert figures["uuas"] == (0.5, 4) and figures["root_accuracy"] == figures["adjective_before_accuracy"] == (1, 1)
    assert figures["adjective_after_accuracy"] == (None, 0) and figures["nonprojective_recall"] == (0, 1)
    rows = [spearmanr(*pair).statistic for pair in zip(predicted, group.distances[0], strict=True)]
    assert figures["dspr"] == pytest.approx((np.mean(rows), 6))
    assert figures["nspr"][0] == pytest.approx(spearmanr([3, 2, 4, 1, 0, 1], group.depths[0]).statistic)


@pytest.mark.parametrize("task", ["distance", "depth"])
@pytest.mark.parametrize("rank", [3, None])
def test_loss_and_gradient_equal_those_by_differences(task, rank):
    rng, probe = np.random.default_rng(0), new_probe(ProbeShape(task, 8, 1, rank))
    shapes = [(n, n) if task == "distance" else (n,) for n in (1, 4, 7)]
    examples = [
        Example((5 * rng.standard_normal((shape[0], 8), np.float32),), rng.integers(0, 3, shape)) for shape in shapes
    ]
    expected = 0
    for (states,), gold, _ in examples:
        rows = torch.from_numpy(states[:, None] - states if task == "distance" else states)
        predicted = (rows @ probe.proj).square().sum(-1) if rank else (rows @ probe.proj * rows).sum(-1)
        expected += (predicted - torch.from_numpy(gold)).abs().mean()
    loss = probe.summed_loss(examples)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(own, probe.proj) for own in (loss, expected)), atol=1e-3, rtol=1e-4
    )


@pytest.mark.parametrize("model_type", [*MASKED, "llama", "gpt2", "albert"])
@pytest.mark.parametrize("layers", [[0, 1, 2], [1]])
def test_word_vectors_are_means_of_the_stock_hidden_states(tokenizer, model_type, layers):
    model = AutoModel.from_config(tiny_model(model_type, tokenizer).config).eval()
    sentences = [*(text.split() for text in CORPUS[:5]), ["10 000", "blicketish", "wug"], CORPUS[0].split()]
    pieces, expected = list(word_pieces(tokenizer, sentences, False, Counter())), []
    for words in sentences:
        encoding = tokenizer(" ".join(words), return_tensors="pt")
        states = torch.stack(model(**encoding, output_hidden_states=True).hidden_states, 2)[0, 1:-1, layers]
        expected += [part.mean(0) for part in states.split([len(tokenizer.tokenize(word)) for word in words])]
    found = WordStates(model, tokenizer, batch_tokens=30).states(pieces, layers)
    torch.testing.assert_close(torch.from_numpy(found), torch.stack(expected), atol=2e-5, rtol=1e-4)


def test_a_long_sentence_is_read_in_windows(tokenizer):
    model, words = AutoModel.from_config(tiny_model("bert", tokenizer).config).eval(), " ".join(CORPUS).split()[:600]
    (pieces,) = word_pieces(tokenizer, [words], False, Counter())
    encoder = WordStates(model, tokenizer, max_length=102, token_type=1)
    found = encoder.states([pieces], [2])[:, 0]
    for part, own in ((slice(100), slice(64)), (slice(-100, None), slice(-20, None))):
        ids = tokenizer(" ".join(words[part]), return_tensors="pt").input_ids
        expected = model(ids, token_type_ids=torch.ones_like(ids)).last_hidden_state[0, 1:-1]
        torch.testing.assert_close(torch.from_numpy(found[own]), expected[own], atol=2e-5, rtol=1e-4)


def test_wordpiece_alone_and_a_word_without_subwords():
    vocabulary = ["[UNK]", "[CLS]", "[SEP]", "U", ".", "S", "##.", "##S", "10", "000"]
    backend = Tokenizer(models.WordPiece({token: index for index, token in enumerate(vocabulary)}))
    backend.normalizer, backend.pre_tokenizer = (
        normalizers.BertNormalizer(lowercase=False),
        pre_tokenizers.BertPreTokenizer(),
    )
    for alone, first in ((False, [3, 4, 5]), (True, [3, 6, 7])):
        assert list(word_pieces(wrap_tokenizer(backend), [["U.S", "\u200b", "10 000"]], alone, Counter())) == [
            [first, [0], [8, 9]]
        ]


def test_baselines(tokenizer):
    assert decayed(np.eye(3, dtype=np.float32))[0].tolist() == pytest.approx([4 / 7, 2 / 7, 1 / 7])
    for variance, spread in ((False, 0.3), (True, 0.09)):
        model = AutoModel.from_config(tiny_model("bert", tokenizer).config)
        before = {name: own.clone() for name, own in model.state_dict().items()}
        redraw_layers(model, 0, variance)
        assert model.encoder.layer[0].output.dense.weight.std().item() == pytest.approx(spread, rel=0.2)
        assert all(torch.equal(own, before[name]) for name, own in model.state_dict().items() if "embeddings" in name)


def test_labels():
    row = ["1", "dogs", "dog", "NOUN", "_", "Case=Nom|Number=Plur|Number[psor]=Sing", "0", "nsubj:pass", "_", "_"]
    assert [labeller(name)(row) for name in ("UPOS", "deprel", "8", "xpos", "number", "Tense")] == [
        "NOUN",
        "nsubj",
        "nsubj:pass",
        None,
        "Plur",
        None,
    ]
    roles = {
        "ARGM-TMP": "TMP",
        "3:AM-loc|4:AM-LOC": "LOC",
        "argM-fin": "PNC",
        "PBArgM_ADV": "ADV",
        "AM-TMP|AM-LOC": None,
        "A0": None,
    }
    assert {cell: labeller("role")([*row, cell]) for cell in roles} == roles
    assert [labeller("role")([*row, "go.01", *cells]) for cells in (["V", "ARGM-PRP", ""], ["ARG0", "ARGM-TMP"])] == [
        "PNC",
        None,
    ]
    control = control_labeller(labeller("upos"), Counter(a=3, b=1), 0)
    drawn = [control(["1", str(number % 2000), *row[2:]]) for number in range(4000)]
    assert drawn[:2000] == drawn[2000:] and drawn.count("b") == pytest.approx(1000, abs=120)
