"""Reference values on the files of Kaster, Zhao and Eger (2021) and of WMT."""

import pytest
from helpers import predictions, values

from wuglab.data.loose_tables import headerless_rows
from wuglab.data.sentence_pairs import SCORED_COLUMNS, read_pairs
from wuglab.data.wmt import WmtFolder

FACTORS = ("sem", "syn", "lex", "mor")
# The weights of those factors, with ° for p >= 0.05, and R².
REGRESSIONS = {
    "out_wmt_mono": """
        bertscore .272 .162 .616 -.018 .749
        moverscore .284 .153 .647 -.064 .764
        bleurt .488 .075 .305 .055 .572
        sbert .379 -.021 .221 .223 .426
        sbert_wk .307 -.029 .325 .333 .589
        laser .197 .045 .339 .328 .534
        muse .276 -.037 .396 .199 .492
        labse .314 -.003° .362 .223 .535
        msbert .413 -.056 .242 .185 .437
        VIF 1.35 1.32 2.39 1.71
    """,
    "out_sts_mono": """
        bertscore .124 .116 .679 .061 .696
        moverscore .309 .242 .457 .047 .614
        bleurt .627 .087 .199 .035 .587
        sbert .739 -.033 .140 -.069 .607
        sbert_wk .264 .047 .311 .306 .553
        laser .554 .057 .286 .095 .632
        muse .760 .006° .225 -.119 .680
        labse .607 .075 .276 .064 .670
        msbert .934 -.023 .045 -.001° .912
        VIF 1.32 1.26 2.82 2.29
    """,
    "out_wmt_de": """
        xmoverscore .371 -.067 .327 -.013° .319
        laser .210 -.085 .314 .315 .295
        muse .192 -.007° .402 .087 .257
        labse .301 -.040° .265 .080 .218
        msbert .395 -.066 .228 .054 .268
        VIF 1.12 1.02 1.12 1.02
    """,
    "out_sts_de": """
        xmoverscore .085 -.029 .514 .037 .303
        laser .544 .003° .282 .156 .547
        muse .715 .010° .097 .078 .600
        labse .601 .055 .296 .048 .601
        msbert .892 -.023 .055 .028 .848
        VIF 1.24 1.07 1.23 1.06
    """,
}
# The means for paraphrase and adversary, and the paraphrase's wins in percent.
ADVERSARIAL = {
    "freitag": """
        bertscore .829 .933 3.2
        moverscore .645 .784 2.3
        bleurt .108 .304 29.4
        sbert .900 .974 5.7
        sbert_wk .902 .945 20.5
        laser .840 .968 1.3
        muse .843 .991 0.3
        labse .858 .973 2.5
        msbert .871 .972 5.3
        lex .498 .991
    """,
    "paws": """
        bertscore .948 .953 45.0
        moverscore .803 .834 32.3
        bleurt .621 .623 54.7
        sbert .980 .981 45.3
        sbert_wk .973 .982 32.3
        laser .964 .957 65.3
        muse .981 .990 25.3
        labse .981 .987 36.7
        msbert .982 .984 47.3
        lex .841 .942
    """,
}


def lines(table):
    return [line.split() for line in table.strip().splitlines()]


def one(results, metric, name, **keys):
    (value,) = values(results, metric, "test", set=name, **keys)
    return value


@pytest.mark.parametrize("name", REGRESSIONS)
def test_regressions(wuglab, data, name):
    layout = f"study-{name.rpartition('_')[2]}"
    results = wuglab("metric-regression", "--scores_file", data / f"metrics/scored/{name}.tsv", "--layout", layout)
    *metrics, (_, *inflation) = lines(REGRESSIONS[name])
    for metric, *cells in metrics:
        rows = [row for row in results["scores"] if row["set"] == metric and row["metric"].startswith("coef_")]
        found = [*(row["value"] for row in rows), one(results, "r2", metric)]
        assert found == pytest.approx([float(cell.rstrip("°")) for cell in cells], abs=5.1e-4)
        assert [row["p"] >= 0.05 for row in rows] == ["°" in cell for cell in cells[:4]]
    assert [one(results, f"vif_{own}", "labse") for own in FACTORS] == pytest.approx(
        list(map(float, inflation)), abs=5.1e-3
    )


def test_tight_values_and_ensembles(wuglab, data):
    flags = ["metric-regression", "--scores_file", data / "metrics/scored/out_wmt_mono.tsv", "--layout", "study-mono"]
    results = wuglab(*flags, "--ensembles", "moverscore+msbert")
    rows = [row for row in results["scores"] if row["set"] == "bertscore" and "p" in row]
    assert [row["value"] for row in rows] == pytest.approx([0.271596, 0.162332, 0.615524, -0.018318], abs=1e-6)
    assert [row["std_error"] for row in rows] == pytest.approx([0.00629, 0.00621, 0.00835, 0.00707], abs=1e-5)
    assert one(results, "r2", "bertscore") == pytest.approx(0.749390, abs=1e-6) and rows[0]["n"] == 8595
    found = [one(results, "pearson", name) for name in ("moverscore", "msbert", "moverscore+msbert")]
    assert found[:2] == pytest.approx([0.639, 0.570], abs=5e-4) and round(found[2], 4) == 0.6789

    flags = ["metric-regression", "--scores_file", data / "metrics/scored/out_wmt_de.tsv", "--layout", "study-de"]
    factors = ["sem", "syn", "lex_word", "mor"]
    results = wuglab(*flags, "--ensembles", "xmoverscore+msbert", "--factors", *factors, out="de")
    found = [one(results, name, "xmoverscore") for name in (*(f"coef_{own}" for own in factors), "r2", "pearson")]
    assert found == pytest.approx([0.451, -0.051, 0.220, -0.016, 0.272, 0.471], abs=5e-4)
    assert round(one(results, "pearson", "xmoverscore+msbert"), 4) == 0.5554


@pytest.mark.parametrize("name", ADVERSARIAL)
def test_adversarial_scores(wuglab, data, name):
    results = wuglab("metric-adversarial", "--triples_file", data / f"metrics/scored/out_{name}.tsv")
    for metric, *cells in lines(ADVERSARIAL[name]):
        found = [one(results, own, metric) for own in ("paraphrase_mean", "adversary_mean", "accuracy")]
        wanted = [float(cell) / scale for cell, scale in zip(cells, (1, 1, 100), strict=False)]
        assert found[: len(wanted)] == pytest.approx(wanted, abs=5.1e-4)


def test_wmt(wuglab, data):
    results = wuglab("metric-wmt", "--dataset_name", data / "metrics/wmt17", "--metrics", "bleu1")
    assert [(round(row["value"], 6), row["n"]) for row in results["scores"]] == [(0.478701, 560), (0.942085, 11)]
    results = wuglab("metric-wmt", "--dataset_name", data / "metrics/wmt20", "--ensembles", "chrF+YiSi-2", out="20")
    assert [round(row["value"], 4) for row in results["scores"]] == [0.4379, 0.4130, 0.4553]
    assert (results["scores"][0]["n"], results["scores"][0]["ties"]) == (16584, 438)
    folder = WmtFolder(data / "metrics/wmt20", "newstest", "utf-8")
    ranked = folder.judgements()["de-en"].rankings
    folder.files = folder.named("raw")
    assert sorted(folder.judgements()["de-en"].rankings) == sorted(ranked)


def test_lex_across_languages_is_the_stored_one(wuglab, data, tmp_path):
    flags = ["--pairs_file", data / "metrics/pairs/wmt_de_full.tsv", "--layout", "study-de", "--factors", "lex"]
    wuglab("metric-scores", *flags, "--translations_file", data / "metrics/translations/wmt_de.tsv")
    stored = headerless_rows(data / "metrics/scored/out_wmt_de.tsv", SCORED_COLUMNS["study-de"].split(), "utf-8")
    both = zip(predictions(tmp_path / "out"), stored, strict=True)
    assert sum(abs(ours["lex"] - float(row.text("lex"))) < 1e-9 for ours, row in both) > 0.97 * 1620


def test_damaged_quoting_loses_no_row(data):
    for name, size in (("sts-train", 410), ("wmt15_cs-en", 150)):
        pairs = read_pairs(data / f"metrics/original/{name}.sample.tsv", None, "utf-8", None, None)
        assert len(pairs) == size
    assert pairs[126].human == -0.266749124614684 and pairs[126].reference.startswith("\"Today's")
