"""MATLAB files, of which DASHlink's layout is read."""

from collections.abc import Collection, Sequence

from forewarn.engine.flight.recording import Recording
from forewarn.engine.readers import dashlink
from forewarn.engine.readers.mapping import Profile


def recognises(data: bytes) -> bool:
    """A table's title may begin with the same word, but has no byte of 0 for a version."""
    return data.startswith(b"MATLAB") and b"\0" in data[124:126]


def read(
    name: str, data: bytes, variables: Collection[str] | None, profiles: Sequence[Profile]
) -> Recording:
    return dashlink.read_mat(name, data, variables)
