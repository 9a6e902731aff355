"""Runs the evaluation for the default method and its peers: `python bench/accuracy.py [PATH...]`.

Each path is one type's recordings, relative to the folder of real data.
"""

import sys

import peers
from common import flights_in, print_table

from forewarn.engine.evaluation.evaluate import hold_out, summarise
from forewarn.engine.evaluation.faults import FAULTS, STANDARD_FAULTS, UNSEEN_FAULTS
from forewarn.engine.precursors.training import train_precursors

METHODS = {
    "Default": lambda flights, _: train_precursors(flights),
    "Paper": lambda flights, _: train_precursors(flights, method="paper"),
    "PCA": peers.pca,
    "Isolation Forest": peers.isolation_forest,
    "KNN": peers.nearest_neighbours,
}
OTHER_SEEDS = {
    f"Default, seed {seed}": lambda flights, _, seed=seed: train_precursors(flights, seed=seed)
    for seed in (1, 2)
}


def interval(estimate, form):
    if estimate is None:
        return "–"
    return f"{estimate.value:{form}} ({estimate.lower:{form}} to {estimate.upper:{form}})"


def percent(estimate):
    return f"{estimate.value:.0%}" if estimate else "–"


def report(path):
    flights = flights_in(path)
    fits = {"Default": METHODS["Default"]} | OTHER_SEEDS | METHODS
    results = {name: hold_out(flights, fit, FAULTS, seed=0) for name, fit in fits.items()}

    def summaries(faults):
        return {name: summarise(flights, results[name], faults, name, 0) for name in fits}

    every = summaries(FAULTS)
    standard, unseen = summaries(STANDARD_FAULTS), summaries(UNSEEN_FAULTS)
    print(f"{path}: {len(flights)} flights, {every['Default'].scored_hours:.1f} airborne hours\n")
    print_table(
        (
            *("Method", "False alarms an hour", "Time flagged", "Faults found"),
            *("Standard, unseen", "First variable right", "Step delay, s"),
        ),
        (
            (
                name,
                interval(summary.false_alarms_an_hour, ".2f"),
                f"{summary.time_flagged:.1%}",
                interval(summary.overall.recall, ".0%"),
                ", ".join(percent(of[name].overall.recall) for of in (standard, unseen)),
                interval(summary.overall.localisation, ".0%"),
                interval(summary.step_delay_s, ".0f"),
            )
            for name, summary in every.items()
        ),
    )
    print_table(
        ("Fault found", *METHODS, "Default: first variable right", "Default: median delay, s"),
        (
            (
                kinds[0].name,
                *(f"{kind.found}/{kind.planted}" for kind in kinds),
                percent(kinds[0].localisation),
                f"{kinds[0].delay_s.value:.0f}" if kinds[0].found else "–",
            )
            for kinds in zip(*(every[name].faults for name in METHODS), strict=True)
            if kinds[0].planted
        ),
    )


if __name__ == "__main__":
    for path in sys.argv[1:] or ("dashlink", "garmin/pa46.zip"):
        report(path)
