"""A Dynon download holds every power-on since the last one, often over months."""

import re

_HEADER = b"Session Time,GPS Fix Quality,"
_SESSION_TIME = re.compile(rb"\n(\d+(?:\.\d+)?),")
_RESTART_S = 10


def split_sessions(data: bytes) -> list[bytes]:
    """Each power-on as a log of its own, where there are several. Otherwise nothing."""
    if not data.startswith(_HEADER):
        return []
    starts: list[int] = []
    before_s = float("inf")
    for row in _SESSION_TIME.finditer(data):
        now_s = float(row[1])
        # A clock that merely steps back does not go nearly all the way.
        if now_s < min(before_s - _RESTART_S, before_s / 2):
            starts.append(row.start() + 1)
        before_s = now_s
    if len(starts) < 2:
        return []
    ends = [*starts[1:], len(data)]
    return [data[: starts[0]] + data[start:end] for start, end in zip(starts, ends, strict=True)]
