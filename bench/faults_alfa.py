"""ALFA's real failures, by the product's own route: `python bench/faults_alfa.py`.

Recordings are held out a sixth at a time, with all their sequences. The others are imported as they
are, failures and all, and trained on. The held-out sequences are then analysed under a neutral
name, without their labels, servo outputs and throttle.
"""

import csv
import io
import re
import statistics
import tempfile
import zipfile
from pathlib import Path

from common import DATA, print_table

from forewarn.service.importing import import_files
from forewarn.service.passing import analyse_files
from forewarn.service.training import train_model
from forewarn.service.training_sets import asked_targets
from forewarn.service.workspace import Workspace

FOLDS = 6


def ground_truth():
    with (DATA / "alfa" / "SEQUENCES.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def recording_of(sequence):
    return re.search(r"\d{4}(-\d\d){5}", sequence)[0]


def stripped(sequence, folder):
    path = folder / "sequence.zip"
    with (
        zipfile.ZipFile(DATA / "alfa" / f"{sequence}.zip") as source,
        zipfile.ZipFile(path, "w") as copy,
    ):
        for member in source.namelist():
            if member.endswith(".csv") and not re.search("failure_status|rc-out", member):
                rows = list(csv.reader(io.StringIO(source.read(member).decode())))
                kept = [at for at, name in enumerate(rows[0]) if "throttle" not in name]
                text = "\n".join(",".join(row[at] for at in kept) for row in rows)
                copy.writestr(member.replace(sequence, "sequence"), text)
    return path


def findings_of(held, truth, folder):
    workspace = Workspace(folder / "workspace")
    others = [row["sequence"] for row in truth if recording_of(row["sequence"]) not in held]
    import_files(workspace, [DATA / "alfa" / f"{sequence}.zip" for sequence in others])
    for target in asked_targets(workspace, None, None):
        train_model(workspace, target)
    for row in truth:
        if recording_of(row["sequence"]) in held:
            (result,) = analyse_files(workspace, [stripped(row["sequence"], folder)])
            yield row, sorted(result.analysis.findings, key=lambda finding: finding.raised_s)


def rows_of(recordings, truth, delays_s, right):
    for fold in range(FOLDS):
        held = recordings[fold::FOLDS]
        with tempfile.TemporaryDirectory() as folder:
            for row, findings in findings_of(held, truth, Path(folder)):
                onset_s, first = row["onset_s"], findings[0] if findings else None
                delay_s = first.raised_s - float(onset_s or 0) if first else None
                right.append(bool(first and delay_s >= 0) if onset_s else not first)
                delays_s += [delay_s] if right[-1] and first else []
                yield (
                    re.match(r"carbonZ_([\d-]+(_\d)?)", row["sequence"])[1],
                    row["fault_type"],
                    "yes" if right[-1] else "NO",
                    f"{delay_s:.2f}" if first else "–",
                    f"{first.kind}: {first.summary}" if first else "–",
                )


if __name__ == "__main__":
    truth, delays_s, right = ground_truth(), [], []
    recordings = sorted({recording_of(row["sequence"]) for row in truth})
    header = ("Sequence", "Failure", "Right", "Delay, s", "First finding")
    print_table(header, rows_of(recordings, truth, delays_s, right))
    print(f"{sum(right)} of {len(right)} right ({statistics.mean(right):.1%}).")
    if delays_s:
        mean_s, median_s = statistics.mean(delays_s), statistics.median(delays_s)
        print(f"Delay: mean {mean_s:.2f} s, median {median_s:.2f} s, most {max(delays_s):.2f} s.")
