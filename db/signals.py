"""A flight's channels on disk, exactly as they were read: native rates, gaps and masked values."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from forewarn.db.arrays import open_arrays, write_arrays
from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel, Channels, Masked

_REMEDY = "Import the flight's file again to restore it."


@dataclass(frozen=True)
class ChannelInfo:
    name: str
    unit: str
    rate_hz: float
    source: str  # the recorder's own name
    samples: int
    masked: int


@dataclass(frozen=True, eq=False)
class SignalFile(Mapping[str, Channel]):
    """Channels that are read when they are first needed, so that a flight is cheap to pass on."""

    path: Path
    wanted: Collection[str] | None = None

    @cached_property
    def _channels(self) -> dict[str, Channel]:
        return read_signals(self.path, self.wanted)

    def __getitem__(self, name: str) -> Channel:
        return self._channels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._channels)

    def __len__(self) -> int:
        return len(self._channels)


def write_signals(path: Path, channels: Channels) -> None:
    arrays: list[Floats] = []
    clocks: dict[int, list[int]] = defaultdict(list)

    def add(array: Floats) -> int:
        arrays.append(np.asarray(array, np.float64))
        return len(arrays) - 1

    def add_clock(time_s: Floats) -> int:
        """Most channels share their times with others, and those are stored once."""
        for position in clocks[len(time_s)]:
            if arrays[position] is time_s or np.array_equal(arrays[position], time_s):
                return position
        clocks[len(time_s)].append(position := add(time_s))
        return position

    index = {
        name: {
            "time": add_clock(channel.time_s),
            "values": add(channel.values),
            "rate_hz": float(channel.rate_hz),
            "unit": channel.unit,
            "source": channel.source,
            "samples": len(channel.values),
            "masked": [
                {"reason": m.reason, "time": add(m.time_s), "raw": add(m.raw), "n": len(m.raw)}
                for m in channel.masked
            ],
        }
        for name, channel in channels.items()
    }
    write_arrays(path, arrays, index)


def read_signals(path: Path, names: Collection[str] | None = None) -> dict[str, Channel]:
    """Every channel, or those of `names` that the flight has."""
    with open_arrays(path, _REMEDY) as file:
        index = {name: at for name, at in file.index.items() if names is None or name in names}
        masks = [mask for at in index.values() for mask in at["masked"]]
        arrays = file.read(
            [at[part] for at in index.values() for part in ("time", "values")]
            + [mask[part] for mask in masks for part in ("time", "raw")]
        )
    return {
        name: Channel(
            arrays[at["time"]],
            arrays[at["values"]],
            at["rate_hz"],
            at["unit"],
            at["source"],
            tuple(Masked(m["reason"], arrays[m["time"]], arrays[m["raw"]]) for m in at["masked"]),
        )
        for name, at in index.items()
    }


def is_intact(path: Path) -> bool:
    try:
        read_signals(path)
    except ForewarnError:
        return False
    return True


def list_signals(path: Path) -> list[ChannelInfo]:
    with open_arrays(path, _REMEDY) as file:
        return [
            ChannelInfo(
                name,
                at["unit"],
                at["rate_hz"],
                at["source"],
                at["samples"],
                sum(mask["n"] for mask in at["masked"]),
            )
            for name, at in file.index.items()
        ]
