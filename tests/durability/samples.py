"""Small simulated files, from formulas."""

import numpy as np
import pandas as pd

from forewarn.engine.spin.trace import COLUMNS


def circuit(seed, seconds=300, *, bank=15):
    """A light aircraft's take-off, two turns and landing. No two seeds give the same flight."""
    random = np.random.default_rng(seed)
    time = np.arange(float(seconds))

    def through(*points):
        shares, values = zip(*points, strict=True)
        return np.interp(time / seconds, shares, values)

    def rough(size):
        return size * np.convolve(random.normal(size=seconds), np.hanning(7) / 3, "same")

    top = random.uniform(1.2, 1.5) * seconds + 200
    flying = through((0.12, 0), (0.14, 1), (0.86, 1), (0.88, 0))
    altitude = 800 + through((0.12, 0), (0.4, top), (0.55, top), (0.88, 0)) + flying * rough(2)
    climb = 60 * np.gradient(altitude)
    speed = through((0.05, 0), (0.12, 65), (0.5, random.uniform(90, 100)), (0.88, 65), (0.95, 0))
    turns = through(
        (0.3, 0), (0.33, 15), (0.36, 0), (0.45, 0), (0.48, bank), (0.5, bank), (0.53, 0)
    )
    table = {
        "Time (s)": time,
        "Altitude (ft)": altitude,
        "Airspeed (kt)": speed + flying * rough(1),
        "Vertical speed (ft/min)": climb,
        "Pitch (deg)": flying * (2 + climb / 150 + rough(0.4)),
        "Roll (deg)": turns + flying * rough(1.5),
        "Simulated": 1,
    }
    return pd.DataFrame(table).round(1)


def unclear(seed):
    """A circuit whose speed column needs a mapping."""
    return circuit(seed).rename(columns={"Airspeed (kt)": "Spd"})


def spin():
    time = np.arange(0, 8, 0.1)
    swing = np.sin(3 * time)
    values = (time, 9000 - 110 * time, 70, 80, 45 + 5 * swing, 4 * swing, -80, 90, 10 * swing, 100)
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True))).round(2)


def as_csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options).encode()
