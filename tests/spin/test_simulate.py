from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.gtm.recipes import RECIPES, is_spinning
from forewarn.engine.spin.lessons import recovery_heights, recovery_spans
from forewarn.engine.spin.simulate import simulate, write_recipes
from forewarn.engine.spin.trace import parse_trace


@pytest.mark.parametrize(
    ("recipe", "means", "spreads", "oscillatory", "left"),
    [
        ("A", (250, 736, 2412), (10, 51, 239), 0.31, 1),
        ("B", (18, 298, 1788), (16, 40, 155), 0.94, 0.57),
        ("C", (17, 289, 1209), (16, 56, 290), 0, None),
    ],
)
def test_the_sets_look_like_the_reference_sets(flown, recipe, means, spreads, oscillatory, left):
    samples = flown[recipe].samples
    loss = samples[:, :1, 0] - samples[:, [40, 120, 400], 0]
    assert (np.abs(loss.mean(0) - means) < 4 * np.array(spreads) / np.sqrt(len(loss)) + 0.5).all()
    assert loss.std(0) == pytest.approx(spreads, rel=0.2)
    late = samples[:, 300:401].mean(axis=1)
    assert (late[:, 3] > 30).mean() == pytest.approx(oscillatory, abs=0.06)
    if left:
        assert is_spinning(samples).all()
        assert (late[:, 8] < 0).mean() == pytest.approx(left, abs=0.07)


def test_a_recovery_costs_what_the_reference_found(flown):
    begun, ended = recovery_spans(flown["C"])
    height = recovery_heights(flown["C"])
    assert np.percentile(height, [25, 50, 75]) == pytest.approx([696, 754, 790], abs=20)
    assert np.median(ended - begun) / 20 == pytest.approx(6.9, abs=0.2)


def test_the_spins_do_not_depend_on_how_they_are_spread(tables, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    recipe = replace(RECIPES["C"], duration_s=0.2)
    with ThreadPoolExecutor(2) as pool:
        one, two = (
            list(simulate(tables, recipe, 600, np.random.default_rng(1), spread))
            for spread in (map, pool.map)
        )
    assert (len(one), len(two)) == (1, 2)
    np.testing.assert_allclose(np.concatenate([b.samples for b in two]), one[0].samples, atol=1e-4)


def test_the_written_files_read_back_and_are_never_overwritten(tables, tmp_path, data, monkeypatch):
    monkeypatch.setitem(RECIPES, "A", replace(RECIPES["A"], step_s=0.05))
    folders = write_recipes(tables, tmp_path, recipes="a", spins=3, noise=True)
    paths = sorted(folders["A"].iterdir())
    assert len(paths) == 3
    example = (data / "gtm" / "example_spin.csv").read_text()
    assert paths[0].read_text().split()[0] == example.split()[0]
    trace = parse_trace("", paths[0].read_bytes())
    assert trace.time_s == pytest.approx(np.arange(401) / 20)
    assert np.diff(trace.altitude_ft, 2).std() / np.sqrt(6) == pytest.approx(2.36, rel=0.15)
    with pytest.raises(ForewarnError, match="not empty"):
        write_recipes(tables, tmp_path, recipes="A", spins=3)


@pytest.mark.parametrize(
    ("asked", "cause"), [({"recipes": "D"}, "no recipe"), ({"spins": 0}, "from 1")]
)
def test_nonsense_is_refused(tables, tmp_path, asked, cause):
    with pytest.raises(ForewarnError, match=cause):
        write_recipes(tables, tmp_path, **asked)
