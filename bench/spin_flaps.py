"""Stalls of a simulated full-size transport that is light and has flap out, which the GTM has not.

It is the GTM with NASA's flap increments, at under half the weight for its size. The model never
saw flap, so this shows how well denser air stands in for it.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from common import DATA, print_table
from scipy.io import loadmat

from forewarn.engine.spin.forecast import RefusalError
from forewarn.engine.spin.gtm.aerodynamics import Aerodynamics
from forewarn.engine.spin.gtm.air import eas_per_tas
from forewarn.engine.spin.gtm.flying import RATE_HZ, fly
from forewarn.engine.spin.gtm.recipes import RECIPES, draw
from forewarn.engine.spin.gtm.tables import FILE_NAME, load_tables
from forewarn.engine.spin.model import default_model
from forewarn.engine.spin.scaling import Scale
from forewarn.engine.spin.trace import INPUTS, Trace
from forewarn.service.spin.answers import Forecaster

SPINS, WINGSPAN_FT, START_FT, DEEP_FT = 300, 100, 5000, -25_000
NOW_S, TIMES_S = 1, np.array([3, 6, 20])  # at the model's size


def main():
    path = DATA / "gtm" / FILE_NAME
    clean = Aerodynamics(load_tables(path))
    flaps = loadmat(path, squeeze_me=True, struct_as_record=False)["flaps"]
    a_degree = flaps.flaplob + flaps.flaplib + flaps.flaprib + flaps.flaprob
    # A lighter aircraft moves exactly as a heavier one does in denser air.
    light = Scale.of(WINGSPAN_FT)
    deep, real = eas_per_tas(np.array([DEEP_FT, START_FT]))
    light = replace(light, denser=(deep / real) ** 2)
    recipe, rows = replace(RECIPES["B"], altitude_ft=(DEEP_FT, DEEP_FT)), []
    for flap_deg in (0, 30):

        def coefficients(point, flap_deg=flap_deg):
            return clean(point) + flap_deg * a_degree[:, None]

        plan = draw(coefficients, recipe, SPINS, np.random.default_rng(0))
        samples = fly(coefficients, plan, 20)
        altitude_ft = START_FT + (samples[..., 0] - DEEP_FT) * light.length
        inputs = samples[..., 1:] * [light.factor(name) for name in INPUTS]
        # It flew steadily before, as a record would show.
        time_s = np.arange(-RATE_HZ, samples.shape[1]) / RATE_HZ * light.time
        kept = np.arange(-RATE_HZ, samples.shape[1]).clip(min=0)
        traces = [
            Trace("", time_s, ft[kept], values[kept], estimated=True)
            for ft, values in zip(altitude_ft, inputs, strict=True)
        ]
        truth = altitude_ft[:, TIMES_S * RATE_HZ]
        for title, matched in (("Wingspan alone", False), ("And stall speed", True)):
            speed = f"{np.median(inputs[:, 0, 0]):.0f} kt"
            rows.append([f"{flap_deg}°", speed, title, *score(traces, truth, light.time, matched)])
    headings = (f"At {time_s * light.time:.0f} s" for time_s in TIMES_S)
    print_table(["Flap", "Entry", "Scaled by", "Answered", *headings], rows)


def score(traces, truth, time_scale, matched):
    """The median loss of height, predicted and true, and how often the interval holds."""
    plain, now_s, found = Forecaster(default_model(), None, WINGSPAN_FT), NOW_S * time_scale, []
    for trace, true in zip(traces, truth, strict=True):
        with suppress(RefusalError):
            forecaster = plain.matched_to(trace, now_s) if matched else plain
            forecast = forecaster.forecast(trace, now_s, ground_ft=-1e6)
            curves = forecast.altitude_ft, forecast.lower_ft, forecast.upper_ft
            at_s = TIMES_S * time_scale
            found.append([true, *(np.interp(at_s, forecast.time_s, curve) for curve in curves)])
    true, altitude, lower, upper = np.swapaxes(found, 0, 1)
    losses = (START_FT - np.median(one, axis=0) for one in (altitude, true))
    held = ((lower <= true) & (true <= upper)).mean(axis=0)
    cells = zip(*losses, held, strict=True)
    return [str(len(found)), *("{:,.0f} / {:,.0f} ft, {:.0%}".format(*cell) for cell in cells)]


if __name__ == "__main__":
    main()
