from dataclasses import replace

import pytest

from ..recordings import recording_of, small_fleet, sources_under


@pytest.fixture(scope="session")
def recordings(data):
    """Every recording of one data set, by file name."""
    return lambda folder: {n: recording_of(s) for n, s in sources_under(data / folder).items()}


@pytest.fixture(scope="session")
def truth(data):
    """The rows of a data set's ground-truth table, read from its README."""

    def of(folder, heading):
        lines = (data / folder / "README.md").read_text(encoding="utf-8").splitlines()
        start = next(n for n, line in enumerate(lines) if f"| {heading} |" in line)
        end = next((n for n in range(start, len(lines)) if not lines[n]), len(lines))
        names, _, *rows = (
            [cell.strip().replace("`", "") for cell in line.strip("|").split("|")]
            for line in lines[start:end]
        )
        return [dict(zip(names, row, strict=True)) for row in rows]

    return of


@pytest.fixture(scope="session")
def without():
    def dropped(recording, *names):
        kept = {name: c for name, c in recording.channels.items() if name not in names}
        return replace(recording, channels=kept)

    return dropped


@pytest.fixture(scope="session")
def simulated():
    return small_fleet()[0].recording
