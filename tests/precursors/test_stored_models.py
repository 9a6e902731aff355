"""Every kind of stored model, with each of its files lost or damaged in turn."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.precursors.model import load_model
from forewarn.engine.spin import model as spin
from forewarn.engine.spin.paper import PaperModel

RELEASE = Path(__file__).parents[1] / "durability" / "workspaces" / "0.2.0.zip"


@pytest.fixture
def released(tmp_path):
    """The folder of a model with a sensor part, as release 0.2.0 stored it."""
    with zipfile.ZipFile(RELEASE) as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if "models/" in name])
    return next(tmp_path.rglob("faults.npz")).parent


@pytest.fixture(params=["precursors", "spin", "paper's spin"])
def stored(request, released, tmp_path):
    """A folder that this release wrote, and what reads it."""
    model, load = {
        "precursors": (load_model(released), load_model),
        "spin": (spin.default_model(), spin.load_model),
        "paper's spin": (
            PaperModel(spin.default_paper_report(), spin.default_model().network),
            spin.load_paper_report,
        ),
    }[request.param]
    model.save(tmp_path / "saved")
    return tmp_path / "saved", load


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def test_any_damage_to_any_file_is_refused(stored):
    folder, load = stored
    for path in list(folder.iterdir()):
        whole = path.read_bytes()
        places = np.random.default_rng(0).integers(len(whole), size=10)
        for damaged in (b"", whole[:-1], *(flipped(whole, at) for at in places)):
            path.write_bytes(damaged)
            with pytest.raises(ForewarnError, match=r"saved cannot be read.*Train it again"):
                load(folder)
        path.unlink()
        if path.name != spin.PAPER_CHECKSUMS:  # without which it is a report of an earlier release
            with pytest.raises(ForewarnError, match=path.name):
                load(folder)
        path.write_bytes(whole)
    assert load(folder)


def test_a_model_that_has_lost_its_whole_sensor_part_is_not_taken_for_an_old_one(
    released, tmp_path
):
    load_model(released).save(folder := tmp_path / "saved")
    for lost in ("faults.*", "checksums.json"):
        for path in folder.glob(lost):
            path.unlink()
        with pytest.raises(ForewarnError, match=lost):
            load_model(folder)


@pytest.mark.parametrize(
    "name", ["network.tflite", "parameters.npz", "faults.json", "faults.tflite", "faults.npz"]
)
def test_a_released_model_is_refused_unless_the_damage_changes_nothing(released, name):
    def contents():
        model = load_model(released)
        arrays = {**model.parameters, **model.faults.mlstm.weights}
        return {key: (one.shape, one.tobytes()) for key, one in arrays.items()}, model.faults.learnt

    path, sound = released / name, contents()
    whole, refused = path.read_bytes(), 0
    # An archive's headers and its directory are at the two ends.
    for at in (*range(0, 200, 11), len(whole) // 2, *range(len(whole) - 200, len(whole), 7)):
        path.write_bytes(flipped(whole, at))
        try:
            assert contents() == sound
        except ForewarnError:
            refused += 1
    assert refused > 10
    path.unlink()
    with pytest.raises(ForewarnError, match=name):
        load_model(released)
