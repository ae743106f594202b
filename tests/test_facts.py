import json
import random
import re
import subprocess
from collections import Counter

import pytest
import torch
from helpers import ROOT, WORDS, predictions, tiny_model, two_processes, values, write

from wuglab import BlankFiller, InputError
from wuglab.data.facts import Entity, XFactr
from wuglab.methods.facts.filler import Answer, DecodingRules
from wuglab.methods.facts.grammar import grammar_of
from wuglab.methods.facts.templates import Query, Template

DECODINGS = ["independent", "confidence", "left_to_right"]
COUNTRY, CITY = ("sovereign state",), ("big city",)


@torch.no_grad()
def plain_answer(model, tokenizer, text, decoding, longest=5, passes=10, rule=sum):
    """One unpadded input at a time, with all logits and nothing remembered."""
    candidates = []
    for length in range(1, longest + 1):
        ids = torch.tensor(tokenizer(text.replace("[Y]", " ".join([tokenizer.mask_token] * length))).input_ids)
        places, scores = (ids == tokenizer.mask_token_id).nonzero()[:, 0].tolist(), {}

        def best(inputs):
            log_probs = model(inputs[None]).logits[0].log_softmax(-1)
            log_probs[:, tokenizer.all_special_ids] = -torch.inf
            return log_probs.max(-1)

        while empty := [at for at in places if at not in scores]:
            value, token = best(ids)
            for at in {"independent": empty, "left_to_right": empty[:1]}.get(
                decoding, [max(empty, key=value.__getitem__)]
            ):
                ids[at], scores[at] = token[at], value[at].item()
        calm = 0
        for turn in range(passes - length if decoding != "independent" else 0):
            at = min(places, key=scores.get) if decoding == "confidence" else places[turn % length]
            value, token = best(ids.index_fill(0, torch.tensor(at), tokenizer.mask_token_id))
            if token[at] != ids[at]:
                ids[at], scores[at], calm = token[at], value[at].item(), 0
            elif (calm := calm + 1) == (1 if decoding == "confidence" else length):
                break
        candidates.append((rule(list(scores.values())), -length, tokenizer.convert_ids_to_tokens(ids[places])))
    score, _, tokens = max(candidates)
    return pytest.approx(score, abs=1e-3), tokens


def mean(numbers):
    return sum(numbers) / len(numbers)


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta", "modernbert", "albert"])
@pytest.mark.parametrize("rule", [sum, mean])
def test_each_decoder_equals_the_plain_one_in_any_batch_and_order(tokenizer, model_type, rule):
    model, rng = tiny_model(model_type, tokenizer, initializer_range=0.6), random.Random(0)
    queries = [Query(" ".join(rng.choices(WORDS, k=n + 1)) + " ", " ." * (n % 3)) for n in range(6)]
    rules = DecodingRules(length_rule=rule.__name__)
    together = BlankFiller(model, tokenizer).answers(queries, DECODINGS, rules)
    for name in DECODINGS:
        wanted = [plain_answer(model, tokenizer, str(query), name, rule=rule) for query in queries]
        assert [own[1:] for own in together[name]] == wanted
        alone = BlankFiller(model, tokenizer, batch_tokens=1).answers(queries[::-1] * 2, [name], rules)[name]
        assert [own[1:] for own in alone] == wanted[::-1] * 2


def test_passes_are_shared_and_special_tokens_never_predicted(tokenizer):
    model, passes = tiny_model("roberta", tokenizer), []
    model.lm_head.bias.data[tokenizer.all_special_ids] = 50
    for names in (["confidence"], ["independent", "confidence"]):
        filler = BlankFiller(model, tokenizer)
        answers = filler.answers([Query("the ", " .")] * 3, names, DecodingRules(max_passes=0))
        passes.append(filler.counts["passes"])
    assert passes[0] == passes[1] and not set(answers["confidence"][0].tokens) & set(tokenizer.all_special_tokens)
    assert filler.fill("the dog " * 500 + "<mask> [Y] ." + " a" * 500).tokens and filler.counts["cropped_queries"] == 1
    with pytest.raises(InputError, match="Raise --max_passes"):
        filler.fill("[Y]", max_passes=3)


@pytest.mark.parametrize(
    ("language", "template", "subject", "target", "wanted"),
    [
        (
            "fr",
            "[ARTDEF;X] [X] touche [ARTDEF;Y] [Y] .",
            ("Italie", COUNTRY),
            ("Mexique", COUNTRY),
            "L'Italie touche le Mexique .",
        ),
        (
            "fr",
            "[ARTDEF;X] [X] vient [PREPDEF;Y] [Y]",
            ("Dax", ("real estate",)),
            ("Égypte", COUNTRY),
            "Dax vient de l'Égypte",
        ),
        (
            "fr",
            "[X] [née;X-Gender=FEM|né;X-Gender=MASC] [PREPLOC;Y] [Y]",
            ("Léo", (), "masc"),
            ("Lyon", CITY),
            "Léo né à Lyon",
        ),
        (
            "es",
            "[X] [a;X-Gender=MASC|b;X-Gender=FEM|c] [ART;Y-Gender] [Y]",
            ("Wugs", ("rock band",)),
            ("poeta", ()),
            "Wugs c una poeta",
        ),
        (
            "el",
            "[DEF;X] [X.Gen] [PREPDEF;Y] [Y.Acc]",
            ("Ελλάδα", COUNTRY),
            ("Καναδάς", COUNTRY),
            "Της Ελλάδας στον Καναδά",
        ),
        (
            "el",
            "ως [DEF;X] [X.Gen] [DEF;Y.Fem] [Y]",
            ("Νίκος Παπάς", (), "masc"),
            ("Dax", ()),
            "ως του Νίκου Παπά η Dax",
        ),
        (
            "ru",
            "[X.Nom] [был;X-Gender=MASC|была;X-Gender=FEM] в [Y.Ess]",
            ("Москва", ()),
            ("Нижний Новгород", ()),
            "Москва была в Нижнем Новгороде",
        ),
        (
            "ru",
            "[X.Gen] с [Y.Ins]",
            ("Анна Шмидт", (), "fem"),
            ("Соединённые Штаты Америки", ()),
            "Анны Шмидт с Соединёнными Штатами Америки",
        ),
        (
            "ru",
            "[X.Acc] [Y.Acc]",
            ("Южная Америка", ()),
            ("Римско-католическая церковь", ()),
            "Южную Америку Римско-католическую церковь",
        ),
        ("ru", "[X.Acc] [Y.Acc]", ("Чёрное море", ()), ("русский язык", ()), "Чёрное море русский язык"),
        ("ru", "[X.Gen] [Y.Gen]", ("США", ()), ("Санкт-Петербург", ()), "США Санкт-Петербурга"),
        ("tr", "[X.Gen] [X.Dat] [X.Loc] [Y;be]", ("Irak", ()), ("Ürdün", ()), "Irak'ın Irak'a Irak'ta Ürdün'dür"),
        (
            "hu",
            "[X.ACC] [X.IN+ESS] [X.INST] [Y.INST]",
            ("Kanada", ()),
            ("Párizs", ()),
            "Kanadát Kanadában Kanadával Párizzsal",
        ),
        ("hu", "[X.ON+ESS] [X.IN+ABL] [Y.INST]", ("Budapest", ()), ("Berlin", ()), "Budapesten Budapestből Berlinnel"),
        ("bn", "[X.GEN] [Y.LOC]", ("ভারত", ()), ("দিল্লি", ()), "ভারতের দিল্লিতে"),
        ("mr", "[X.NOM] [Y.LOC]", ("राम", ()), ("Oslo", ()), "राम Oslo"),
        ("zh", "[X]在[Y]。", ("[Y]", ()), ("法国", ()), "[Y]在法国。"),
    ],
)
def test_templates_are_filled(language, template, subject, target, wanted):
    subject, target = (
        Entity("", label, (), (*gender, None)[0], classes) for label, classes, *gender in (subject, target)
    )
    template = Template(template, grammar_of(language))
    assert template.answer(target, target.label).join(template.query(subject, target)) == wanted


@pytest.mark.parametrize(
    "template",
    [
        "[Х] a [Y]",
        "[X bad] a [Y]",
        "[Y] a [Y]",
        "[X] [human: A ; non-human: B] [Y]",
        "[X] a [Y",
        "[X.Gen] [Y]",
        "[X] [DEF;Y] [Y]",
        "",
    ],
)
def test_broken_templates_are_noticed(template):
    with pytest.raises(InputError):
        Template(template, grammar_of("he"))


def test_a_language_is_one_file(tmp_path):
    example = re.search("```yaml\n(.*?)```", (ROOT / "docs/facts.md").read_text(), re.DOTALL)[1]
    template = Template("[X] vidas [DEF;Y] [Y.Acc]", grammar_of("eo", (write(tmp_path / "eo.yaml", example),)))
    target = Entity("", "urbo")
    assert template.answer(target, "urbo").join(template.query(Entity("", "Ana"), target)) == "Ana vidas la urbon"
    with pytest.raises(InputError, match="not a file of language rules"):
        grammar_of("xx", (write(tmp_path / "xx.yaml", "cases: {a: [{name: '(', then: b}]}"),))


@pytest.fixture
def folder(tmp_path):
    facts = {"P1": [(1, 3), (2, 4), (2, 3), (1, 9)], "P2": [(1, 4)]}
    for name, pairs in facts.items():
        lines = (json.dumps({"sub_uri": f"Q{one}", "obj_uri": f"Q{other}"}) + "\n" for one, other in pairs)
        write(tmp_path / f"x/data/mTRExf/sub/{name}.jsonl", "".join(lines))
    labels = {1: "cats", 2: "a@wug", 3: "dog", 4: "green wug"}
    files = {
        "TREx_prompts.csv": "pid,relation,en,nl\nP1,r,[X] see [Y] .,[X] and [Y] .\nP2,s,[X] under [Y] .,[X bad] [Y]\n",
        "mTRExf_unicode_escape.txt": "".join(f'Q{n}\t"{own}"@en\t"{own}"@nl\n' for n, own in labels.items()),
        "mTRExf_multi_rel.txt": "Q2\tP1\tQ3 Q4\n",
        "alias/mTRExf/en.txt": "Q3\tBlicket.\tdog\n",
        "mTRExf_gender.txt": "Q1\tnone\n",
        "mTRExf_instanceof.txt": "Q1\n",
    }
    for name, text in files.items():
        write(tmp_path / "x/data" / name, text)
    return tmp_path / "x"


def test_a_side_file_without_tabs_is_refused(refusal, folder):
    write(folder / "data/mTRExf_gender.txt", "Q1,female\n")
    assert "line 1: 'Q1,female' is no entity's id" in refusal("facts", "--dataset_name", folder)


def test_scores_know_aliases_and_leave_out_what_is_empty(wuglab, saved, folder, tmp_path, monkeypatch):
    def answers(self, queries, names, rules):
        return {name: [Answer("blicket" if "see" in str(own) else "Dog", -1, []) for own in queries] for name in names}

    monkeypatch.setattr(BlankFiller, "answers", answers)
    flags = ["facts", "--model_name_or_path", saved["masked"], "--dataset_name", folder]
    results = wuglab(*flags)
    accuracy = {
        subset: values(results, "accuracy", "test", level="language", subset=subset)
        for subset in ("all", "single", "multi")
    }
    assert accuracy == {"all": [0.5, 1], "single": [1, 1], "multi": [0.5, 1]}
    assert values(results, "majority_baseline", "test", set="all") == values(results, "same_entity", "test") == [1]
    assert (results["counts"]["broken_template:nl:P2"], results["counts"]["facts_without_labels"]) == (1, 2)
    row = predictions(tmp_path / "out")[1]
    assert (row["query"], row["accepted"]) == ("a@wug see [Y] .", ["green wug", "dog", "Blicket."])
    old = wuglab(*flags, "--empty_as_zero", out="old")
    assert values(old, "accuracy", "test", level="language", subset="single") == [0.5, 1]

    compared = wuglab("compare", "--runs", tmp_path / "out", tmp_path / "old", out="compared")
    assert [row["first_value"] for row in compared["scores"]] == pytest.approx([0.75, 0.5, 1])
    wuglab("report", "--runs", tmp_path / "out", out="report")
    assert "same entity" in (tmp_path / "report/report.html").read_text()


def test_two_processes_and_the_launcher_give_the_same_answers(wuglab, saved, tmp_path, monkeypatch):
    flags = ["--sample", "--model_name_or_path", saved["masked"], "--languages", "en", "ru", "--batch_tokens", 300]
    results = wuglab("facts", "--config", "xfactr", *flags)
    assert results["settings"]["inflectors"] == {"ru": "pymorphy3"}
    subprocess.run(
        two_processes("-m", "wuglab", "facts", "--config", "xfactr", *flags, "--output_dir", tmp_path / "two"),
        check=True,
    )
    subprocess.run(["bash", ROOT / "probing/run_xfactr.sh", *map(str, flags)], cwd=tmp_path, check=True)
    one, *others = (
        [row["answer"] for row in predictions(tmp_path / name)] for name in ("out", "two", "outputs/xfactr")
    )
    assert others == [one, one] and len(one) == 24


def test_one_fact_under_two_templates_is_two_items(wuglab, saved, tmp_path):
    table = write(tmp_path / "f.csv", "id,subject,object,template\n1,a,dog,[X] see [Y]\n1,a,dog,[X] and [Y]\n")
    wuglab("facts", "--model_name_or_path", saved["masked"], "--test_file", table)
    assert [(row["id"], row["group"]) for row in predictions(tmp_path / "out")] == [
        ("f/1", "f/1"),
        ("f/1/template 2", "f/1"),
    ]


def test_an_own_table_and_its_mistakes(wuglab, refusal, saved, tmp_path):
    table = write(
        tmp_path / "own.csv", "\ufeffTitle\r\nSubject;Object;Aliases\r\ncats;dog;wug|a dog\r\n\r\nwug;1999;\r\n"
    )
    flags = ["facts", "--model_name_or_path", saved["masked"], "--test_file", table]
    assert "--template" in refusal(*flags)
    wuglab(*flags, "--template", "[X] see [Y].")
    assert [row["accepted"] for row in predictions(tmp_path / "out")] == [["dog", "wug", "a dog"], ["1999"]]
    assert "causal" in refusal("facts", "--sample", "--model_name_or_path", saved["causal"], out="other")


def test_every_sound_template_fills_in_all_languages(data):
    folder, broken, filled = XFactr(data / "xfactr", "utf-8"), [], Counter()
    assert len(folder.languages) == 23 and len(folder.prompts) == 12
    for relation in folder.relations(folder.languages, list(folder.prompts), 40, Counter()):
        try:
            template = Template(relation.template, grammar_of(relation.language))
        except InputError:
            broken.append((relation.language, relation.name))
            continue
        filled.update([relation.language] * len(relation.facts))
        for fact in relation.facts:
            text = template.answer(fact.object, fact.object.label).join(template.query(fact.subject, fact.object))
            assert not re.search(r"[\[\]|\0{}]|Gender", text) or "[" in fact.subject.label + fact.object.label
    assert broken == [("he", "P47")] and len(filled) == 23 and min(filled.values()) > 200


def test_the_decoders_equal_the_plain_ones_on_real_facts(data):
    filler = BlankFiller("google-bert/bert-base-multilingual-cased")
    for relation in XFactr(data / "xfactr", "utf-8").relations(["fr", "zh"], ["P36"], 1, Counter()):
        (fact,) = relation.facts
        text = str(Template(relation.template, grammar_of(relation.language)).query(fact.subject, fact.object))
        for name in DECODINGS:
            wanted = plain_answer(filler.encoder.model, filler.tokenizer, text, name, 3, 6, mean)
            assert filler.fill(text, name, max_tokens=3, max_passes=6, length_rule="mean")[1:] == wanted
