"""Planted sensor faults on unseen flights: `python bench/faults_planted.py [dashlink|alfa]...`.

Each DASHlink flight is held out in turn. ALFA's recordings are held out a third at a time, with
all their sequences, and those are cut off where their real failure begins.
"""

import math
import sys
from dataclasses import replace

import numpy as np
from common import flights_in, print_table
from faults_alfa import ground_truth, recording_of

from forewarn.engine.evaluation.sensor_evaluation import summarise_sensors
from forewarn.engine.evaluation.sensor_points import Rivals
from forewarn.engine.evaluation.sensor_trials import SIZES, run_sensor_trials
from forewarn.engine.faults.training import train_faults
from forewarn.engine.flight.channel import between

SEED = 7  # the design was made with seed 0, and with the standard sizes alone
PLANTS = 200
OTHER_SIZES = {"1.5 to 3 units": (1.5, 3.0), "8 to 20 units": (8.0, 20.0)}


def folds_of(name):
    flights = flights_in(name)
    if name != "alfa":
        return [([one for one in flights if one is not held], [held]) for held in flights]
    onsets_s = {f"{row['sequence']}.zip": row["onset_s"] for row in ground_truth()}
    recordings = sorted({recording_of(source) for source in onsets_s})

    def sound(flight):
        end_s = float(onsets_s[flight.recording.source] or flight.end_s)
        recording = replace(flight.recording, channels=between(flight.channels, 0, end_s))
        return replace(flight, recording=recording, airborne=((0, end_s),))

    def fold(held):
        unseen = [one for one in flights if recording_of(one.recording.source) in held]
        return [one for one in flights if one not in unseen], list(map(sound, unseen))

    return [fold(recordings[first::3]) for first in range(3)]


def never_convinced(windows):
    return {name: np.zeros(len(some)) for name, some in windows.items()}


def with_the_slight(kind):
    found, planted = kind.found + kind.slight_found, kind.planted + kind.slight
    return f"{found}/{planted}", f"{2 * found / (found + planted + kind.false):.3f}"


def report(name):
    folds = folds_of(name)
    plants = math.ceil(PLANTS / sum(len(unseen) for _, unseen in folds))
    standard, points = [], {}
    others = {label: [] for label in (*OTHER_SIZES, "1.5 to 3 units, without the MLSTM")}
    for training, unseen in folds:
        model = train_faults(training, SEED)
        rivals = Rivals(model, training, SEED)
        variants = [(model, sizes) for sizes in OTHER_SIZES.values()]
        variants += [(replace(model, mlstm=never_convinced), variants[0][1])]
        for flight in unseen:
            seed = SEED, len(standard)
            standard.append(run_sensor_trials(flight, model, plants, seed, SIZES))
            points |= rivals.judge(flight, standard[-1].trials)
            for results, (variant, sizes) in zip(others.values(), variants, strict=True):
                results.append(run_sensor_trials(flight, variant, plants // 3, seed, sizes))

    result = summarise_sensors(standard, points)
    rate = result.false_faults_an_hour
    print(
        f"{name}: {result.false_faults} false sensor faults in {result.hours:.2f} h, "
        f"{rate.value:.2f} an hour ({rate.lower:.2f} to {rate.upper:.2f})\n"
    )
    varied = [summarise_sensors(results, {}).kinds for results in others.values()]
    print_table(
        (
            *("Fault", "Found", "Before its end", "False", "F-score", "Kind right", "Delay, s"),
            *("Found, with the slight", "F-score, with the slight", *others),
        ),
        (
            (
                *(kind.kind, f"{kind.found}/{kind.planted}", str(kind.in_time), str(kind.false)),
                *(f"{kind.f_score:.3f}", f"{kind.named / kind.found:.0%}"),
                *(f"{kind.delay_s.value:.1f}", *with_the_slight(kind)),
                *(f"{other.f_score:.2f}" for other in rest),
            )
            for kind, *rest in zip(result.kinds, *varied, strict=True)
        ),
    )
    print("Point by point: detection rate / false-alarm rate / precision / F-score, in %\n")
    print_table(
        ("Fault", *(one.method for one in result.kinds[0].points)),
        (
            (
                kind.kind,
                *(
                    f"{100 * one.detection_rate:.0f} / {100 * one.false_alarm_rate:.1f} / "
                    f"{100 * one.precision:.0f} / {100 * one.f_score:.0f}"
                    for one in kind.points
                ),
            )
            for kind in result.kinds
        ),
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("dashlink", "alfa"):
        report(name)
