"""One simulated sample of every format, split so that a mutation can get past its checksums."""

import gzip
import io
import struct
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import scipy.io
import xlsxwriter

from .samples import as_csv, circuit, spin
from .workbooks import compound_file, xls_stream, xlsb_parts, xlsb_sheet

_SECONDS = 200


@dataclass(frozen=True)
class Sample:
    reader: str  # flight, live, spin or register
    inner: bytes | pd.DataFrame
    wrap: Callable = bytes


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return file.getvalue()


def _workbook(reader, table):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2025, 1, 1, tzinfo=UTC)})
        sheet = book.add_worksheet()
        for number, row in enumerate([table.columns, *table.itertuples(index=False)]):
            sheet.write_row(number, 0, row)
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    cells = "xl/worksheets/sheet1.xml"
    return Sample(reader, parts[cells], lambda xml: zipped(parts | {cells: xml}))


def _open_document(table):
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    lines = ["".join(map(text.format, table))]
    lines += ["".join(map(number.format, row)) for row in table.itertuples(index=False)]
    lines[0] += '<table:table-cell table:number-columns-repeated="9"/>'
    row = '<table:table-row table:number-rows-repeated="1">{}</table:table-row>'
    content = f'<table:table table:name="Sheet">{"".join(map(row.format, lines))}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
    }
    return Sample("flight", content.encode(), lambda xml: zipped(parts | {"content.xml": xml}))


def _matlab(values):
    file = io.BytesIO()
    fields = {name: {"data": one, "Rate": 1.0, "Units": "X"} for name, one in values.items()}
    scipy.io.savemat(file, fields)
    return b"MATLAB 5.0".ljust(116) + file.getvalue()[116:]


def _deflated(matlab):
    whole, rest = matlab[:128], matlab[128:]
    while len(rest) >= 8:
        end = 8 + struct.unpack_from("<I", rest, 4)[0]
        packed, rest = zlib.compress(rest[:end]), rest[end:]
        whole += struct.pack("<II", 15, len(packed)) + packed
    return whole


def _flights():
    table = circuit(0, _SECONDS)
    time, altitude, speed, climb, pitch, roll, _ = (table[name].to_numpy() for name in table)
    clock = pd.Timestamp("2025-03-04 23:58") + pd.to_timedelta(time, "s")
    moves = {"Pitch": pitch, "Roll": roll, "Latitude": 45 + time / 3000, "Longitude": 7.0}
    shared = {"AltB": altitude, "IAS": speed, "GndSpd": speed, "VSpd": climb, "NormAc": 0, **moves}
    local = {"Lcl Date": clock.date, "Lcl Time": clock.time, "UTCOfst": "+01:00"}
    garmin = b'#airframe_info, airframe_name="Simulated", system_id="1"\n'
    garmin += b"#yyy-mm-dd, hh:mm:ss, hh:mm, ft Baro, kt, kt, fpm, G, deg, deg, degrees, degrees\n"
    garmin += as_csv(pd.DataFrame(local | shared))
    dynon = {"Session Time": time, "GPS Fix Quality": 1, "GPS Date & Time": clock}
    dynon |= {"Pressure Altitude (ft)": altitude, "Indicated Airspeed (knots)": speed, **moves}
    docket = pd.DataFrame({"Time": time, "Altitude": altitude, "Airspeed": speed, "Pitch": pitch})
    ntsb = b"Aircraft Type:,Simulated\nDATA\nTime,Altitude,Airspeed,Pitch,Gear Down\n"
    ntsb += b'(s),(ft),(kts),(deg),()\n,NUMBER,NUMBER,NUMBER,%N(0.0:0.0="Up" 1.0:1.0="Down")\n'
    ntsb += as_csv(docket.assign(gear=np.where(time % 4, "", "Down")), header=False)
    dated = table.assign(**{"Time (s)": clock.strftime("%d.%m.%Y %H:%M:%S")})
    dated = dated.rename(columns={"Time (s)": "Time"})
    words = {"ALT": altitude, "CAS": speed, "PTCH": pitch, "ROLL": roll, "VRTG": 1 + roll / 99}
    stamp = ("DATE_YEAR", "DATE_MONTH", "DATE_DAY", "GMT_HOUR", "GMT_MINUTE", "GMT_SEC")
    parts = (clock.year, clock.month, clock.day, clock.hour, clock.minute, clock.second)
    words |= {name: part.to_numpy() for name, part in zip(stamp, parts, strict=True)}
    words |= {"RALT": altitude - 800, "WOW": 1.0 * (altitude > 801), "GS": speed}
    grid = pd.DataFrame(words, 16 * np.arange(_SECONDS)).reindex(range(16 * _SECONDS))
    nanoseconds = {"%time": clock.as_unit("ns").astype("int64")}
    hud = {
        "field.altitude": altitude / 3,
        "field.airspeed": speed / 2,
        "field.groundspeed": speed / 2,
    }
    attitude = as_csv(pd.DataFrame(nanoseconds | {"field.measured": pitch}))

    def alfa(topic):
        return zipped({"sim-mavros-vfr_hud.csv": topic, "sim-mavros-nav_info-pitch.csv": attitude})

    return {
        "table": Sample("flight", as_csv(table)),
        "european": Sample("flight", as_csv(dated, sep=";", decimal=",")),
        "utf-16": Sample("flight", as_csv(table, sep="\t").decode().encode("utf-16")),
        "garmin": Sample("flight", garmin),
        "ngafid": Sample("flight", as_csv(pd.DataFrame(shared))),
        "ntsb": Sample("flight", ntsb),
        "dynon": Sample("flight", as_csv(pd.DataFrame(dynon))),
        "json": Sample("flight", table.to_json(orient="records").encode()),
        "json-columns": Sample("flight", table, lambda one: one.to_json().encode()),
        "parquet": Sample("flight", table, pd.DataFrame.to_parquet),
        "workbook": _workbook("flight", table),
        "xls": Sample("flight", xls_stream(table), compound_file),
        "xlsb": Sample("flight", xlsb_sheet(table), lambda sheet: zipped(xlsb_parts(sheet))),
        "open-document": _open_document(table),
        "gzip": Sample("flight", as_csv(table), lambda data: gzip.compress(data, mtime=0)),
        "zip": Sample("flight", garmin, lambda data: zipped({"é/in.zip": zipped({"a.csv": data})})),
        "lzma-zip": Sample(
            "flight", garmin, lambda data: zipped({"a.csv": data}, zipfile.ZIP_LZMA)
        ),
        "alfa": Sample("flight", as_csv(pd.DataFrame(nanoseconds | hud)), alfa),
        "dashlink": Sample("flight", _matlab(words), _deflated),
        "dashlink-parquet": Sample(
            "flight", grid.assign(time=grid.index / 16), pd.DataFrame.to_parquet
        ),
        "live-table": Sample("live", as_csv(dated)),
        "live-garmin": Sample("live", garmin),
    }


def _registers():
    days = pd.date_range("2020-01-14", periods=40, freq="17D")
    kinds = np.resize(["Incident", "Serious incident", "Accident"], 40)
    events = {"Id": range(40), "Date": days.strftime("%Y-%m-%d"), "Severity": kinds}
    events = pd.DataFrame(events | {"Category": "Maintenance", "Description": 'Made up, "so"'})
    months = pd.period_range("2020-01", periods=40, freq="M").astype(str)
    monthly = pd.DataFrame({"Month": months, "Flight crew": 2, "Maintenance": 1, "Hours": 900.5})
    cenipa = {"codigo_ocorrencia": range(40), "ocorrencia_dia": days.strftime("%d/%m/%Y")}
    cenipa = pd.DataFrame(cenipa | {"ocorrencia_classificacao": "INCIDENTE"})
    types = b"codigo_ocorrencia1;ocorrencia_tipo;taxonomia_tipo_icao\n1;OUTROS;OTHR\n"
    return {
        "register": Sample("register", as_csv(events)),
        "register-workbook": _workbook("register", events),
        "register-monthly": Sample("register", as_csv(monthly)),
        "register-cenipa": Sample(
            "register",
            as_csv(cenipa, sep=";"),
            lambda data: zipped({"ocorrencia.csv": data, "ocorrencia_tipo.csv": types}),
        ),
    }


def samples():
    return _flights() | {"spin": Sample("spin", as_csv(spin()))} | _registers()
