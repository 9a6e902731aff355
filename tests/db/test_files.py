import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from forewarn.db import store
from forewarn.db.scores import read_scores, write_scores
from forewarn.db.signals import is_intact, list_signals, read_signals, write_signals
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel
from forewarn.engine.precursors.scores import Scores


@st.composite
def channel(draw):
    values = draw(arrays(np.float64, st.integers(0, 12)))
    rate_hz = draw(st.sampled_from([0.25, 1.0, 16.0]))
    made = Channel(np.arange(len(values)) / rate_hz, values, rate_hz, draw(st.text()), "N1.1")
    for reason in draw(st.lists(st.text(), max_size=2)):
        made = made.mask(draw(arrays(bool, len(values))), reason)
    return made


def exactly(one):
    masked = [(m.reason, m.time_s.tolist(), m.raw.tolist()) for m in one.masked]
    values = [None if np.isnan(value) else value for value in one.values]
    return one.time_s.tolist(), values, one.rate_hz, one.unit, one.source, masked


@given(st.dictionaries(st.text(), channel(), min_size=1, max_size=4))
def test_signals_come_back_as_they_went(tmp_path_factory, channels):
    path = tmp_path_factory.mktemp("signals") / "flight.parquet"
    write_signals(path, channels)
    assert [(name, exactly(one)) for name, one in read_signals(path).items()] == [
        (name, exactly(one)) for name, one in channels.items()
    ]
    last = list(channels)[-1]
    assert {
        name: exactly(one) for name, one in read_signals(path, {last, "no such one"}).items()
    } == {last: exactly(channels[last])}
    assert [(info.name, info.masked) for info in list_signals(path)] == [
        (name, sum(len(m.raw) for m in one.masked)) for name, one in channels.items()
    ]


def test_a_changed_byte_is_an_error_and_never_a_wrong_value(tmp_path):
    path = tmp_path / "flight.parquet"
    values = np.random.default_rng(0).normal(size=5000)
    write_signals(path, {"pitch": Channel(np.arange(5000.0), values, 1)})
    assert is_intact(path)
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(ForewarnError, match=r"flight\.parquet is missing or damaged"):
        read_signals(path)
    assert not is_intact(tmp_path / "absent.parquet")


@pytest.mark.parametrize("rows", [0, 1, 50])
def test_scores_come_back_as_they_went(tmp_path, rows):
    matrices = np.random.default_rng(0).normal(size=(4, rows, 3)).astype(np.float32)
    matrices[1, :, 2] = np.nan
    scores = Scores(17.0 + np.arange(rows), ("a", "b", "c"), *matrices, matrices[0, :, 1])
    write_scores(tmp_path / "scores.parquet", scores)
    np.testing.assert_equal(vars(read_scores(tmp_path / "scores.parquet")), vars(scores))


def test_a_write_that_fails_keeps_the_old_file(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")

    def fail_halfway():
        with store.writing(path) as partial:
            partial.write_text("half")
            raise OSError("the disk is full")

    with pytest.raises(OSError, match="full"):
        fail_halfway()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept", "old")]
