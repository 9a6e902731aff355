"""How often the shipped model's 95% interval holds, at other rates, histories and moments."""

import sys
from contextlib import suppress

import numpy as np
from common import DATA, print_table

from forewarn.engine.spin.forecast import RefusalError
from forewarn.engine.spin.gtm.flying import RATE_HZ
from forewarn.engine.spin.gtm.recipes import RECIPES
from forewarn.engine.spin.gtm.tables import FILE_NAME, load_tables
from forewarn.engine.spin.model import default_model
from forewarn.engine.spin.predict import predict
from forewarn.engine.spin.simulate import simulate_all
from forewarn.engine.spin.trace import Trace

SPINS = 1000
# Now, the history and the rate.
RECORDS = [(2, 2, 20), (2, 2, 10), (2, 2, 4), (2, 2, 1), (0.5, 0.5, 20), (2, 1, 20), (6, 6, 20)]


def coverage(measured, true, now_s, history_s, rate_hz):
    """At each half second to the trace's end."""
    now = round(now_s * RATE_HZ)
    rows = np.arange(now - round(history_s * RATE_HZ), now + 1, RATE_HZ // rate_hz)
    later, inside = np.arange(now, true.samples.shape[1], RATE_HZ // 2)[1:], []
    for seen, truth in zip(measured.samples[:, rows], true.samples[:, later, 0], strict=True):
        with suppress(RefusalError):
            trace = Trace("", rows / RATE_HZ, seen[:, 0], seen[:, 1:])
            forecast = predict(default_model(), trace, now_s)
            lower, upper = (
                np.interp(later / RATE_HZ, forecast.time_s, bound)
                for bound in (forecast.lower_ft, forecast.upper_ft)
            )
            inside.append((lower <= truth) & (truth <= upper))
    shares = 100 * np.mean(inside, axis=0)
    refused = f" ({SPINS - len(inside)} refused)" if len(inside) < SPINS else ""
    return f"{shares.min():.1f} to {shares.max():.1f}{refused}"


def main(seed):
    tables, random = load_tables(DATA / "gtm" / FILE_NAME), np.random.default_rng(seed)
    columns = {}
    for name in "AB":
        true = simulate_all(tables, RECIPES[name], SPINS, random)
        for title, measured in ((name, true), (f"{name}, noisy", true.with_noise(random))):
            columns[title] = [coverage(measured, true, *record) for record in RECORDS]
    print_table(
        ["Now", "History", "Rate", *columns],
        [
            [f"{now_s:g} s", f"{history_s:g} s", f"{rate_hz} Hz", *cells]
            for (now_s, history_s, rate_hz), *cells in zip(RECORDS, *columns.values(), strict=True)
        ],
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
