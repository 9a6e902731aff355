"""A Dynon download holds every power-on since the last one, often over months."""

import re

_HEADER = b"Session Time,GPS Fix Quality,"
_SESSION_TIME = re.compile(rb"\n(\d+(?:\.\d+)?),")
_RESTART_S = 10


def split_sessions(data: bytes) -> list[bytes]:
    """Each power-on as a log of its own, where there are several. Otherwise nothing."""
    if not data.startswith(_HEADER):
        return []
    rows = [(float(row[1]), row.start() + 1) for row in _SESSION_TIME.finditer(data)]
    starts = [start for _, start in rows[:1]]
    for at in range(2, len(rows) - 1):
        # Two rows on each side, so that a damaged one is no restart.
        before_s = min(rows[at - 2][0], rows[at - 1][0])
        after_s = max(rows[at][0], rows[at + 1][0])
        # A clock that merely steps back does not go nearly all the way.
        if after_s < min(before_s - _RESTART_S, before_s / 2):
            starts.append(rows[at][1])
    if len(starts) < 2:
        return []
    ends = [*starts[1:], len(data)]
    return [data[: starts[0]] + data[start:end] for start, end in zip(starts, ends, strict=True)]
