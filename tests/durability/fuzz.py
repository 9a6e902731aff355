"""Gives every reader mutations of its sample. Each must end in a result or a clear error.

`python -m tests.durability.fuzz FIRST COUNT [SAMPLE:SEED...]` runs those seeds over the samples in
turn, then the cases named, and lists any that do not.
"""

import re
import resource
import signal
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.phases import find_phases
from forewarn.engine.readers import limits, read_source
from forewarn.engine.readers.follow import Follower
from forewarn.engine.readers.sources import scan
from forewarn.engine.risk.readers.reading import read_register
from forewarn.engine.spin.trace import parse_trace

from .formats import samples

MOST_CPU_S, MOST_BYTES = 10, 2 * 2**30
_WORDS = [
    *b"0 -1 1e999 -1e308 1e-320 1e15 99999999999999999999 nan inf 0x10 1,5".split(),
    *b"1.2.3 - . 25:61:61 9999-12-31 0000-00-00 0001-01-01 1/2/3 +99:99".split(),
    *b'null true [ ] { } [[1]] " "" ( ) % * ^ \\'.split(),
    *(b"", b" ", b"\0", b"\n", b"\r", b",", b";", b"\t", b"\xff\xfe", "²½٣°".encode(), b"9" * 5000),
    *(
        b"XFD1048576",
        b"ZZ999999",
        b"ft**9**9",
        b"kt/0",
        b"\xff\xff\xff\x7f",
        b"\0\0\0\0\0\0\xf0\x7f",
    ),
]
_NUMBERS = (np.nan, np.inf, -np.inf, 0, -1, 1e308, -1e308, 1e-320, 1e15, 2**31)
_TOKEN = re.compile(rb"[\w.:+-]+")


def mutate_bytes(data, random):
    reach = random.choice([400, 4000, len(data)])
    start = random.randint(0, random.choice([min(400, len(data)), len(data)]))
    end = start + random.choice([1, 4, 40, 4000])
    lines = data.splitlines(keepends=True) or [b""]
    kind = random.randrange(10)
    tokens = list(_TOKEN.finditer(data[:reach])) if kind > 5 else []
    match kind:
        case 0:
            return data[:start]
        case 1:
            return data[:start] + data[end:]
        case 2:
            return data[:end] + data[start:]
        case 3:
            return data[:start] + random.randbytes(random.choice([1, 1, 4])) + data[start + 1 :]
        case 4:  # in place, and as likely near the end, where binary formats keep their index
            start = random.choice([start, max(len(data) - 1 - start, 0)])
            word = random.choice([random.randbytes(1), random.choice(_WORDS)[:8]])
            return data[:start] + word + data[start + len(word) :]
        case 5:
            head, body = lines[: (at := random.randint(0, 6))], lines[at:]
            return b"".join(head + random.sample(body, random.randint(0, len(body))))
        case 6 if tokens:
            return data.replace(random.choice(tokens)[0], random.choice(_WORDS[:30]))
        case _ if tokens:
            token = random.choice(tokens)
            return data[: token.start()] + random.choice(_WORDS) + data[token.end() :]
    return data


def mutate_table(table, random):
    table, name = table.copy(), random.choice(list(table))
    column, number = table[name], random.choice(_NUMBERS)
    match random.randrange(5):
        case 0:
            table[name] = number
        case 1 if column.dtype == float:
            table.loc[
                table.index[random.randint(0, len(table)) :][: random.choice([1, 99])], name
            ] = number
        case 2:
            table[name] = random.choice(
                [column.astype(str), column.isna(), None, [[1]] * len(table), pd.Timestamp(0)]
            )
        case 3:
            return table.drop(columns=name)
        case 4:
            return table.iloc[: random.choice([0, 1, 2, 3, 17])]
    return table


def mutated(sample, random):
    inner, outside = sample.inner, random.random() < 0.4
    change = mutate_bytes if isinstance(inner, bytes) else mutate_table
    for _ in range(0 if outside else random.randint(1, 3)):
        inner = change(inner, random)
    data = sample.wrap(inner)
    for _ in range(random.randint(1, 3) if outside else 0):
        data = mutate_bytes(data, random)
    return data


def read(reader, path):
    """What it holds: flights, chunks, rows or months."""
    if reader == "spin":
        return len(parse_trace(path.name, path.read_bytes()).time_s)
    if reader == "register":
        return len(read_register(path).months)
    if reader == "live":
        follower, data = Follower(path.name), path.read_bytes()
        chunks = [follower.feed(data[at : at + 3000]) for at in range(0, len(data), 3000)]
        return len([*filter(None, chunks), follower.close()])
    recordings = [read_source(source) for source in scan(path) if not source.skipped]
    for channel in (one for recording in recordings for one in recording.channels.values()):
        assert channel.time_s.shape == channel.values.shape
        assert np.isfinite(channel.time_s).all()
        assert (np.diff(channel.time_s) > 0).all()
    return len([find_phases(flight) for one in recordings for flight in find_flights(one)])


def run(seeds, named, path):
    outcomes, all_ = Counter(), samples()
    for name, sample in all_.items():
        path.write_bytes(sample.wrap(sample.inner))
        assert read(sample.reader, path), f"the sample of {name} gives nothing"
    # The process that opens a workbook inherits the cap on memory, and has its own on time.
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    limits.MAX_WORKBOOK_CPU_S = MOST_CPU_S
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's would reach the user's terminal
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    for case in (*(f"{list(all_)[seed % len(all_)]}:{seed}" for seed in seeds), *named):
        name, seed = case.split(":")
        sample = all_[name]
        path.write_bytes(mutated(sample, Random(int(seed))))
        print(f"\rcase {case}", end="", file=sys.stderr)  # in case native code ends the process
        signal.setitimer(signal.ITIMER_PROF, MOST_CPU_S)
        try:
            read(sample.reader, path)
            outcomes["read"] += 1
        except ForewarnError:
            outcomes["refused"] += 1
        except BaseException as error:  # a panic in Rust is no Exception, nor is the time's end
            outcomes["wrong"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "site-packages" not in frame.filename]
            where = " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in own[:-4:-1])
            print(f"{case}: {error!r:.120} at {where}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
    return outcomes


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    with TemporaryDirectory() as folder:
        found = run(range(first, first + count), sys.argv[3:], Path(folder, "sample"))
    print(f"{found['read']} read, {found['refused']} refused, {found['wrong']} wrong")
    sys.exit(found["wrong"] > 0)
