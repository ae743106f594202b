import pytest
from helpers import tiny_model
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, processors
from transformers import AutoTokenizer

from wuglab.engine.alignment import align, token_ids, tokenize, word_spans
from wuglab.engine.loading import Checkpoint


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_ids_survive_saving_beside_a_roberta_config(wuglab, corpus, tmp_path, tokenizer, kind):
    results = wuglab("tokenizer", "--train_file", corpus, "--tokenizer_type", kind, "--vocab_size", 400, "--lowercase")
    tiny_model("roberta", tokenizer).config.save_pretrained(tmp_path / "out")
    loaded = AutoTokenizer.from_pretrained(tmp_path / "out")
    trained = Tokenizer.from_file(str(tmp_path / "out/tokenizer.json"))

    text = "The Dog sees 猫 and 🐈 ."
    assert loaded(text).input_ids == trained.encode(text).ids == loaded(text.lower()).input_ids
    assert loaded.decode(loaded(text).input_ids, skip_special_tokens=True).strip() == text.lower()
    assert loaded.convert_ids_to_tokens(range(5)) == ["<mask>", "<pad>", "<unk>", "<s>", "</s>"]
    the, dog = token_ids(loaded, ["the", "dog"])
    assert loaded("the <mask> dog").input_ids == [3, *the, 0, *dog, 4]
    assert min(token_ids(loaded, ["a <mask> <s> <pad>"])[0]) > 4
    assert results["counts"]["vocabulary"] == len(loaded) <= 400


@pytest.mark.parametrize("adds_frame", [True, False])
def test_a_released_babyberta_folder_keeps_its_lower_casing(tmp_path, tokenizer, adds_frame):
    tiny_model("roberta", tokenizer).save_pretrained(tmp_path)
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.enable_padding(length=20)
    if not adds_frame:
        backend.post_processor = processors.ByteLevel()
    backend.save(str(tmp_path / "tokenizer.json"))
    loaded = Checkpoint(str(tmp_path)).tokenizer()
    assert loaded("Mark runs").input_ids == tokenizer("mark runs").input_ids
    assert (loaded.mask_token_id, loaded.pad_token_id) == (0, 1)


@given(text=st.text("ab é猫🐈.\t", max_size=30))
def test_every_subword_belongs_to_the_word_that_it_spells(tokenizer, text):
    (pieces,), spans = tokenize(tokenizer, [text]), word_spans(text)
    words = [tokenizer.decode([pieces.ids[at] for at in own]).strip() for own in align(pieces, spans)]
    assert words == text.split()
