"""The spin simulator and forecaster against the plain ways of doing the same, on one core."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"


import numpy as np
from common import DATA, median_seconds, print_table, timed
from spin_in_scipy import PlainAerodynamics

from forewarn.engine.spin.gtm.aerodynamics import Aerodynamics
from forewarn.engine.spin.gtm.flying import fly
from forewarn.engine.spin.gtm.recipes import RECIPES, draw
from forewarn.engine.spin.gtm.tables import FILE_NAME, load_tables
from forewarn.engine.spin.lessons import cut_spins
from forewarn.engine.spin.model import default_model
from forewarn.engine.spin.predict import predict, window_at
from forewarn.engine.spin.simulate import Spins
from forewarn.engine.spin.window import FEATURES, encode

SPINS = 2500


def main():
    tables = load_tables(DATA / "gtm" / FILE_NAME)
    ours, plain = Aerodynamics(tables), PlainAerodynamics(tables)
    recipe, random = RECIPES["B"], np.random.default_rng(0)

    # Both share the equations of motion, so the ratio owes nothing to a slow copy of those.
    plan = draw(ours, recipe, SPINS, random)
    samples, ours_s = timed(lambda: fly(ours, plan, 20))
    expected, plain_s = timed(lambda: fly(plain, plan, 20))
    np.testing.assert_allclose(samples[..., 0], expected[..., 0], atol=0.1)
    rows = [(f"{SPINS:,} spins", "NumPy with `RegularGridInterpolator`", ours_s, plain_s)]

    one = draw(ours, recipe, 1, random)
    flown, simulating_s = timed(lambda: fly(ours, one, 20))
    (trace,) = Spins(flown, one.recovery_s).traces("B")

    from forewarn.engine.spin.adjustment import SEEN, adjusted, build_adjustment
    from forewarn.engine.spin.network import build_network

    # The same layers as the shipped network: its speed does not depend on the weights.
    lessons = cut_spins(recipe, Spins(samples, plan.recovery_s), random).rows
    forecaster = build_network(lessons, 256, 0)
    given = np.hstack([lessons[:, SEEN], forecaster(lessons[:, :FEATURES])])
    network = adjusted(forecaster, build_adjustment(given, 0))
    model, (features, _) = default_model(), encode(window_at(trace, 2)[1])
    assert network.count_params() == model.card.settings["weights"]
    predicting_s, keras_s = median_seconds(
        lambda: predict(model, trace, 2), lambda: network.predict(features, verbose=0), rounds=40
    )
    rows.append(("One prediction", "Keras `predict`", predicting_s, keras_s))
    rows.append(("One prediction", "Simulating the same spin", predicting_s, simulating_s))
    print_table(
        ["Job", "Against", "Forewarn", "The other", "Ratio"],
        [
            [job, other, f"{1000 * a:,.1f} ms", f"{1000 * b:,.1f} ms", f"{b / a:,.1f}×"]
            for job, other, a, b in rows
        ],
    )


if __name__ == "__main__":
    main()
