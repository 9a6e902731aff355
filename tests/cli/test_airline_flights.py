"""The main job from end to end, on the five DASHlink flights, by the paper's method."""

import pandas as pd
import pytest

TRUTH = {
    "652200111131616.parquet": ("KDSM", "KMSP", 403.5, 3616.5),
    "652200111141225.parquet": ("KLSE", "KMSP", 531.0, 2357.0),
    "652200111141403.parquet": ("KMSP", "KFSD", 1499.0, 4576.5),
    "652200111151348.parquet": ("KMSP", "KFAR", 936.0, 3631.0),
    "666200402020631.mat": ("KCLE", "KMSP", 719.0, 6106.5),
}
PAPER = ("--method", "paper")
FINDING = {"kind", "start_s", "end_s", "raised_s", "severity", "variables", "summary"}


@pytest.fixture(scope="module")
def flights(shared_forewarn, data):
    return shared_forewarn.json("import", data / "dashlink")


@pytest.fixture(scope="module")
def model(shared_forewarn, flights):
    (trained,) = shared_forewarn.json("train", "--type", flights[0]["type"], *PAPER)
    return trained


def test_import_matches_the_truth_and_counts_a_copy_once(shared_forewarn, flights, data, tmp_path):
    assert {
        f["source"]: (f["origin"], f["destination"], f["liftoff_s"], f["touchdown_s"])
        for f in flights
    } == {source: pytest.approx(truth, abs=5) for source, truth in TRUTH.items()}
    resaved = tmp_path / "from a colleague.parquet"
    pd.read_parquet(data / "dashlink" / flights[1]["source"]).to_parquet(resaved, compression=None)
    assert [flight["id"] for flight in shared_forewarn.json("import", resaved)] == [
        flights[1]["id"]
    ]


def test_a_catalogued_flight_and_its_file_get_the_same_findings(shared_forewarn, model, data):
    analysed = shared_forewarn.json("analyze", *PAPER)
    assert [flight["model_id"] for flight in analysed] == [model["id"]] * 5
    assert len(model["variables"]) == 41
    assert all(flight["notes"] for flight in analysed)
    assert {found["kind"] for flight in analysed for found in flight["findings"]} == {"precursor"}

    stored = max(analysed, key=lambda flight: len(flight["findings"]))
    (passing,) = shared_forewarn.json("analyze", data / "dashlink" / stored["source"], *PAPER)
    assert passing["findings"]
    assert [{key: finding[key] for key in FINDING} for finding in passing["findings"]] == [
        {key: finding[key] for key in FINDING} for finding in stored["findings"]
    ]
    starts = [finding["start_s"] for finding in passing["findings"]]
    assert starts == sorted(starts)


@pytest.mark.usefixtures("model")
def test_a_fault_planted_in_a_file_is_found(shared_forewarn, data, tmp_path):
    table = pd.read_parquet(data / "dashlink" / "652200111141403.parquet")
    table.loc[table.time.between(3000, 3060), "N1_2"] -= 25
    table.to_parquet(path := tmp_path / "652200111141403.parquet")
    (flight,) = shared_forewarn.json("analyze", path, *PAPER)
    assert "n1_2" in [
        finding["variables"][0]
        for finding in flight["findings"]
        if finding["kind"] == "precursor" and 3000 <= finding["raised_s"] <= 3030
    ]
    assert len(shared_forewarn.json("flights")) == 5
