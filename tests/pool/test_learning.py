"""Training and simulating give on a cluster what they give in one process."""

from dataclasses import replace

import numpy as np

from forewarn.engine.spin.gtm.recipes import RECIPES
from forewarn.engine.spin.gtm.tables import FILE_NAME, load_tables
from forewarn.engine.spin.simulate import simulate_all
from forewarn.service.analysis import analyse_flights
from forewarn.service.findings import load_scores
from forewarn.service.importing import import_files
from forewarn.service.spin.training import simulators
from forewarn.service.training import train_model
from forewarn.service.training_sets import asked_groups


def learnt(workspace, files):
    ids = import_files(workspace, files).flight_ids
    (group,) = asked_groups(workspace, None, None)
    train_model(workspace, group, method="paper")
    assert analyse_flights(workspace, ids, "paper").failures == []
    return np.concatenate([load_scores(workspace, one, "paper").expected for one in ids])


def spins(workspace, tables):
    recipe = replace(RECIPES["B"], step_s=0.05, duration_s=20)
    with simulators(workspace, 600) as spread:
        return simulate_all(tables, recipe, 600, np.random.default_rng(0), spread).samples


def test_models_and_spins_are_the_same_on_dask(open_workspace, dask, data):
    # With fewer variables than these have, TensorFlow would not share a sum among threads.
    files = sorted((data / "dashlink").glob("*.parquet"))[:3]
    tables = load_tables(data / "gtm" / FILE_NAME)
    alone, cluster = open_workspace("alone", workers=1), open_workspace("all", workers=dask.address)

    expected = learnt(alone, files)
    assert np.isfinite(expected).mean() > 0.5
    np.testing.assert_array_equal(learnt(cluster, files), expected)
    np.testing.assert_array_equal(spins(cluster, tables), spins(alone, tables))
