import gzip
import io
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers import limits, read, read_source
from forewarn.engine.readers.sources import scan

LOG = b"time,pitch\n0,3\n1,4\n2,5\n"


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


@pytest.fixture
def scanned(tmp_path):
    def sources(data, name="logs.zip"):
        (tmp_path / name).write_bytes(data)
        return list(scan(tmp_path / name))

    return sources


def cause(source):
    with pytest.raises(ForewarnError) as caught:
        read_source(source)
    return str(caught.value)


def test_recordings_are_told_from_notes_at_any_depth(tmp_path):
    inner = zipped({"b.csv": LOG, "__MACOSX/._b.csv": b"\0", "LICENSE-x.txt": b"MIT"})
    (tmp_path / "may").mkdir()
    (tmp_path / "may" / "logs.zip").write_bytes(zipped({"inner.zip": inner, "../../c.csv": LOG}))
    (tmp_path / "notes_on_climb.csv").write_bytes(LOG)
    (tmp_path / "README.md").write_text("# Logs")
    (tmp_path / "index.csv").write_text("file,pilot,score\na,x,1\nb,y,2\n")
    before = set(tmp_path.parent.rglob("*"))
    found = {source.name: source for source in scan(tmp_path)}
    assert {n for n, s in found.items() if s.skipped} == {"README.md", "LICENSE-x.txt", "index.csv"}
    assert {n for n, s in found.items() if s.data == LOG and not s.skipped} == {
        "b.csv",
        "c.csv",
        "notes_on_climb.csv",
    }
    assert found["b.csv"].location.endswith("may/logs.zip/inner.zip/b.csv")
    assert set(tmp_path.parent.rglob("*")) == before
    with pytest.raises(ForewarnError, match="more than one recording"):
        read(tmp_path)


def test_each_piece_of_junk_is_named_with_its_cause(scanned):
    junk = {
        "empty.csv": (b"", "empty"),
        "photo.jpg": (np.random.default_rng(0).bytes(5000), "binary"),
        "letter.txt": (b"Dear all,\nthe logs follow next week.\n", "no row of column names"),
        "header.csv": (b"time,pitch\n", "no rows of numbers"),
        "numbers.csv": (b"1,2\n3,4\n5,6\n", "no row of column names"),
        "settings.json": (b'{"a": 1}', "no table"),
        "cut.zip": (zipped({"a.csv": LOG})[:40], "damaged"),
        "cut.gz": (gzip.compress(LOG)[:20], "damaged"),
        "cut.parquet": (b"PAR1" + LOG, "damaged"),
        "old.xls": (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook"),
        "nothing.zip": (zipped({}), "empty"),
    }
    sources = scanned(zipped({name: data for name, (data, _) in junk.items()}), "logs (1).zip")
    assert [source.name for source in sources] == list(junk)
    for source in sources:
        assert cause(source).startswith(f"{source.name}: ")
        assert junk[source.name][1] in cause(source)


@pytest.mark.parametrize("layout", ["<u2", ">u2", "packed"])
@pytest.mark.parametrize("quiet", [True, False])
def test_a_raw_arinc_717_recording_is_recognised(load, layout, quiet):
    words = np.random.default_rng(0).integers(0, 1 if quiet else 4096, (40, 256))
    words[:, 0] = [0x247, 0x5B8, 0xA47, 0xDB8] * 10
    words = words.ravel()[100:]
    bits = (words[:, None] >> np.arange(12) & 1).astype(np.uint8)
    data = np.packbits(bits, bitorder="little") if layout == "packed" else words.astype(layout)
    with pytest.raises(ForewarnError, match=r"raw ARINC 717.*decoded export"):
        load(data.tobytes(), "flight.dat")


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(ForewarnError, match=r"huge\.csv: .*2 GiB"):
        read(tmp_path / "huge.csv")


def test_limits_of_archives(scanned, monkeypatch):
    nested = LOG
    for depth in range(4):
        assert scanned(nested)[0].data == LOG
        nested = zipped({f"{depth}": nested})
    assert "nested more than 3 deep" in cause(*scanned(nested))
    monkeypatch.setattr(limits, "MAX_ARCHIVE_ENTRIES", 5)
    assert "5 entries" in cause(*scanned(zipped({f"{n}.csv": LOG for n in range(6)})))
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 10**6)
    halves = {name: zipped({"a.csv": bytes(600_000)}) for name in ("a.zip", "b.zip")}
    assert "expands to more" in cause(scanned(zipped(halves))[1])
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10**5)
    assert "GiB a file" in cause(*scanned(gzip.compress(bytes(10**6))))
    assert "GiB a file" in cause(*scanned(zipped({"a.csv": bytes(200_000)})))


def test_limit_of_columns(load):
    def table(columns):
        return (
            "time,pitch"
            + "".join(f",c{n}" for n in range(columns - 2))
            + "".join(f"\n{t}" + ",3" * (columns - 1) for t in range(3))
        )

    assert len(load(table(5000).replace("pitch", "IAS")).channels) == 4999
    with pytest.raises(ForewarnError, match="5,001 columns, and the limit is 5,000"):
        load(table(5001))


def test_a_large_zip_is_held_one_member_at_a_time(tmp_path):
    (tmp_path / "tail.zip").write_bytes(zipped({f"{n}.csv": bytes(10**6) for n in range(60)}))
    tracemalloc.start()
    assert sum(len(source.data) for source in scan(tmp_path / "tail.zip")) == 60 * 10**6
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 10**6


def test_an_alfa_sequence_is_one_source_zipped_or_not(data, tmp_path, scanned):
    path = data / "alfa" / "carbonZ_2018-10-18-11-08-24_no_failure.zip"
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "loose")
    (from_zip,), (from_folder,) = scan(path), scan(tmp_path / "loose")
    assert from_zip.data == from_folder.data == scanned(from_zip.data)[0].data


def test_a_dynon_download_gives_one_recording_for_each_power_on(scanned):
    head = "Session Time,GPS Fix Quality,GPS Date & Time,Indicated Airspeed (knots),Pitch (deg)\n"
    rows = (
        f"{t / 4 + 5},1,{f'2023-0{month}-01 10:00:{t // 4:02}' if t > 7 else 'UNKNOWN'},+90.0,+3\n"
        for month in (3, 5)
        for t in range(200)
    )
    name = "2023-05-02-N0TEST-SN0001-16.0-USER_LOG_DATA.csv"
    recordings = [read_source(source) for source in scanned((head + "".join(rows)).encode(), name)]
    assert [f"{r.started:%m-%d %H:%M:%S}" for r in recordings] == [
        "03-01 10:00:00",
        "05-01 10:00:00",
    ]
    assert [(r.aircraft, len(r.channels["airspeed"].values)) for r in recordings] == [
        ("N0TEST", 200)
    ] * 2


@pytest.mark.parametrize(
    "respell",
    [
        lambda table: table.rename(columns=str.upper),
        lambda table: table[table.columns[::-1]],
        lambda table: table.assign(**{"%time": table["%time"].map("{:,}".format)}),
    ],
    ids=["upper case", "another order", "thousands"],
)
def test_alfa_topics_saved_again_give_the_same_variables(data, tmp_path, respell):
    path = data / "alfa" / "carbonZ_2018-10-18-11-08-24_no_failure.zip"
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path)
    for topic in tmp_path.rglob("*.csv"):
        respell(pd.read_csv(topic)).to_csv(topic, index=False)
    clean, again = read(path).channels, read(tmp_path).channels
    assert set(again) == set(clean)
    np.testing.assert_allclose(again["ground_speed"].values, clean["ground_speed"].values)
    np.testing.assert_allclose(again["pitch"].time_s, clean["pitch"].time_s)
