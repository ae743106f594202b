import numpy as np
import pytest
from scipy import stats

from wuglab.results.files import write_json_lines
from wuglab.results.record import Results

RNG = np.random.default_rng(0)
FIRST, SECOND = RNG.random(400) < 0.6, RNG.random(400) < 0.68


@pytest.fixture
def saved_run(tmp_path):
    def save(name, correct, method="pll", **columns):
        items = [
            {"set": "a", "id": n, "method": method, "good": "g", "tally": {"correct": int(own), "total": 1}}
            | {key: column(n) for key, column in columns.items()}
            for n, own in enumerate(correct)
        ]
        write_json_lines(tmp_path / name / "predictions.jsonl", items)
        Results("minimal-pairs").save(tmp_path / name / "results.json")
        return tmp_path / name

    return save


def test_one_set_agrees_with_scipy(wuglab, saved_run):
    (row,) = wuglab("compare", "--runs", saved_run("x", FIRST), saved_run("y", SECOND, "causal"))["scores"]
    gains = SECOND.astype(float) - FIRST
    interval = stats.bootstrap((gains,), np.mean, method="percentile", rng=0).confidence_interval
    assert row["value"] == pytest.approx(gains.mean()) and row["method"] == "pll / causal"
    assert (row["low"], row["high"]) == pytest.approx(interval, abs=0.006)
    assert row["p_mcnemar"] == pytest.approx(stats.binomtest(int((gains > 0).sum()), int((gains != 0).sum())).pvalue)
    assert row["p_wilcoxon"] == pytest.approx(stats.wilcoxon(gains).pvalue)


def test_sets_weigh_equally_and_holm_corrects(wuglab, saved_run):
    sets = {"set": lambda n: "small" if n < 40 else "large"}
    runs = [saved_run(name, own, **sets) for name, own in (("x", FIRST), ("y", SECOND), ("z", FIRST))]
    rows = [row for row in wuglab("compare", "--runs", *runs)["scores"] if row["set"] == "all"]
    gains = SECOND.astype(float) - FIRST
    assert [row["value"] for row in rows] == pytest.approx(
        np.array([1, 0, -1]) * (gains[:40].mean() + gains[40:].mean()) / 2
    )
    assert rows[0]["p_mcnemar_adjusted"] == pytest.approx(min(1, 3 * rows[0]["p_mcnemar"]))
    assert [rows[1][key] for key in ("low", "high", "p_bootstrap", "p_mcnemar", "p_wilcoxon")] == [0, 0, 1, 1, 1]


@pytest.mark.parametrize("set_of", [lambda n: "a", lambda n: "ab"[n % 2]], ids=["within a set", "across sets"])
def test_copies_within_a_group_add_no_certainty(wuglab, saved_run, set_of):
    (single,) = wuglab("compare", "--runs", saved_run("x", FIRST), saved_run("y", SECOND), out="single")["scores"]
    runs = [
        saved_run(name, own.repeat(4), group=lambda n: n // 4, set=set_of)
        for name, own in (("u", FIRST), ("v", SECOND))
    ]
    row = wuglab("compare", "--runs", *runs)["scores"][0]
    assert (row["low"], row["high"]) == pytest.approx((single["low"], single["high"]), abs=0.006)
    assert row["p_mcnemar"] == single["p_mcnemar"] and row["units"] == 400


def test_the_interval_covers_the_spread_over_seeds(wuglab, saved_run, tmp_path):
    for name, shares in (("x", (0.5, 0.6, 0.7)), ("y", (0.55, 0.65, 0.75))):
        for seed, share in enumerate(shares):
            saved_run(f"{name}/seed-{seed}", np.arange(2000) < share * 2000)
    (row,) = wuglab("compare", "--runs", tmp_path / "x", tmp_path / "y", "--baseline", "y")["scores"]
    assert row["value"] == pytest.approx(-0.05) and row["p_bootstrap"] > 0.4 and row["high"] > 0.15


def test_other_items_are_refused(refusal, saved_run):
    first = saved_run("x", FIRST)
    assert "1 are in only one" in refusal("compare", "--runs", first, saved_run("y", SECOND[:-1]))
    reworded = saved_run("z", SECOND, good=lambda n: "h" if n == 7 else "g")
    assert "another text or group, such as item 7" in refusal("compare", "--runs", first, reworded)
    assert "needs two" in refusal("compare", "--runs", first)
    (reworded / "results.json").write_text('{"format": 99}')
    assert "later wuglab" in refusal("compare", "--runs", first, reworded)


def test_many_small_sets_keep_their_variance(wuglab, saved_run):
    runs = [saved_run(name, own, set=lambda n: f"s{n // 2}") for name, own in (("x", FIRST[:120]), ("y", SECOND[:120]))]
    row = wuglab("compare", "--runs", *runs)["scores"][0]
    error = np.sqrt((SECOND.astype(float) - FIRST)[:120].reshape(60, 2).var(1, ddof=1).sum() / 2) / 60
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * error, rel=0.1)
    runs = [saved_run(name, own, set=lambda n: f"s{n}") for name, own in (("u", FIRST[:9]), ("v", SECOND[:9]))]
    assert wuglab("compare", "--runs", *runs, out="ones")["scores"][0]["p_bootstrap"] is None
