import json
import os
import sys
from pathlib import Path

import huggingface_hub.constants
import pytest
from helpers import CORPUS, tiny_model
from hypothesis import settings

from wuglab import cli
from wuglab.data.corpora import CorpusReader
from wuglab.methods.mlm.sentences import SentenceRules, Sentences
from wuglab.methods.mlm.tokenizer import TokenizerSettings, train_tokenizer

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("cache"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ASSETS_CACHE", folder)
        patch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", folder, raising=False)
        patch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", folder)
        yield Path(folder)


@pytest.fixture(autouse=True)
def own_commands(monkeypatch):
    """The launchers find this environment's commands, whether or not it is activated."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "corpus.txt"
    path.write_text("\n".join(CORPUS) + "\n")
    return path


@pytest.fixture(scope="session")
def tokenizer(corpus, own_cache):
    sentences = Sentences(CorpusReader().files([corpus]), SentenceRules())
    return train_tokenizer(sentences, TokenizerSettings(vocab_size=400, lowercase=True), streamed=False)


@pytest.fixture(scope="session")
def saved(tmp_path_factory, tokenizer):
    """Folders of a tiny masked and a tiny causal model."""
    folders = {}
    for kind, model_type in (("masked", "roberta"), ("causal", "gpt2")):
        folders[kind] = tmp_path_factory.mktemp(kind)
        tiny_model(model_type, tokenizer).save_pretrained(folders[kind])
        tokenizer.save_pretrained(folders[kind])
    return folders


@pytest.fixture
def wuglab(monkeypatch, tmp_path):
    """Runs a command in this process, and gives its results."""

    def run(*arguments, out="out"):
        monkeypatch.setattr(sys, "argv", ["wuglab", *map(str, arguments), "--output_dir", str(tmp_path / out)])
        cli.main()
        return json.loads((tmp_path / out / "results.json").read_text())

    return run


@pytest.fixture
def refusal(wuglab, capsys):
    """Runs a command that must exit with status 2, and gives its one message."""

    def run(*arguments, **options):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            wuglab(*arguments, **options)
        assert stop.value.code == 2
        lines = capsys.readouterr().err.splitlines()
        assert [line for line in lines if line.startswith("error: ")] == lines[-1:]
        return lines[-1]

    return run


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("WUGLAB_DATA"):
        pytest.skip("WUGLAB_DATA is not set")
    return Path(os.environ["WUGLAB_DATA"])
