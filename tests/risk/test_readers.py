import csv
import zipfile
from collections import Counter
from datetime import date, timedelta

import pytest
import xlsxwriter

from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.readers import tables
from forewarn.engine.risk.readers.mapping import Answers, NeedsAnswers
from forewarn.engine.risk.readers.reading import read_register

HEADER = "date,category,severity\n"
CLEAN = HEADER + "2023-01-25,weather,incident\n2023-03-02,flight crew,fatal accident\n"
EVENTS = [
    (date(2023, 1, 25), "weather", "incident"),
    (date(2023, 3, 2), "flight crew", "fatal accident"),
]


@pytest.fixture
def read(tmp_path):
    def read_text(text, answers=None, encoding="utf-8"):
        (tmp_path / "register.csv").write_bytes(text.encode(encoding))
        return read_register(tmp_path / "register.csv", answers)

    return read_text


def facts(contents):
    return [(e.day, e.category, e.severity) for events in contents.lists for e in events]


def statuses(contents):
    return {record.month: record.status for record in contents.months}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").upper(),
        "Safety office, all events\n\n" + CLEAN.replace(",", "\t") + "\t\t\n",
        "Severity,Event date (UTC),Category\nIncident,25/01/2023 14:05,TURB\nFatal,2/3/23,Crew\n",
        HEADER + "1/25/2023 2:05 PM,weather,incident\n3/2/2023,flight_crew,fatal_accident\n",
        HEADER + '"Jan 25, 2023",weather,minor\n2-Mar-23,LOC-I,catastrophic\n',
        HEADER + "44951,weather,incident\n20230302,flight crew,fatal accident\n",
        HEADER + "２０２３年１月２５日,天气,incident\n2023-03-02T23:00-03:00,机组,fatal accident\n",
        HEADER + "25. Jän. 2023,weather,incident\n02/março/2023,crew,fatal\n",
        HEADER + "mer. 25 janv. 2023,weather,incident\n2 de marzo de 2023,crew,fatal\n",
        HEADER + "25/01/23,weather,incident\n02/03/23,crew,fatal\n",
        "date,utc date,category,severity\n,2023-01-25,weather,incident\n,2023-03-02,crew,fatal\n",
        "year,month,day,category,severity\n2023,1,25,weather,incident\n,March,2,crew,fatal\n",
    ],
)
def test_a_list_reads_the_same_however_it_is_written(read, text):
    contents = read(text)
    assert (facts(contents), contents.unread) == (EVENTS, [])


def test_a_workbook_is_read_sheet_by_sheet_with_its_own_row_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "r.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Cover").write_column(0, 0, ["Register", "Confidential"])
        for name, rows in (("A", EVENTS[:1]), ("B", [EVENTS[1], ("soon", "weather", "incident")])):
            sheet = book.add_worksheet(name)
            for at, row in enumerate([("Date", "Category", "Severity"), *rows]):
                sheet.write_row(2 + at, 1, row)
    contents = read_register(tmp_path / "r.xlsx")
    assert facts(contents) == EVENTS
    assert [(row.table, row.line) for row in contents.unread] == [("r.xlsx, sheet “B”", 5)]


def test_every_row_that_cannot_be_read_is_listed_with_its_line_and_cause(read):
    tomorrow = date.today() + timedelta(1)
    contents = read(
        "id,date,category,severity,description\n"
        '1,2023-01-25,weather,incident,"Hail,\nthen ice"\n'
        "2,2023-02-30,weather,incident\n"
        '3,2023-02-03,weather,banana,"never closed\n'
        "4,2023-02-04,weather\n"
        f"5,{tomorrow},weather,incident\n"
        "1,2023-01-25,weather,incident\n"
        "6,2023-02-05,weather,incident,one,too many\n"
        "07.0,2023-02-06,wether,accident\n"
    )
    assert [(e.reference, e.category, e.description) for e in contents.lists[0]] == [
        ("1", "weather", "Hail,\nthen ice"),
        ("7", None, ""),
    ]
    causes = ["not a date", "banana", "no severity", "future", "line 2", "more cells"]
    assert [row.line for row in contents.unread] == [4, 5, 6, 7, 8, 9]
    assert all(cause in row.reason for cause, row in zip(causes, contents.unread, strict=True))
    assert "line 10 (wether)" in contents.notes[0]


def test_dates_that_could_be_either_way_round_are_asked_about(read):
    text = HEADER + "03/04/2023,weather,incident\n05/04/2023,weather,incident\n"
    with pytest.raises(NeedsAnswers, match="03/04/2023 could be 3 April or 4 March"):
        read(text)
    assert facts(read(text, Answers(date_order="month first")))[0][0] == date(2023, 3, 4)
    assert facts(read(text.replace("/", ".")))[0][0] == date(2023, 4, 3)
    # The dates themselves overrule an answer that was saved for another file.
    settled = read(text + "25/04/2023,weather,incident\n", Answers(date_order="month first"))
    assert facts(settled)[0][0] == date(2023, 4, 3)
    with pytest.raises(NeedsAnswers, match=r"day first \(25/04/2023\) and others the month"):
        read(text + "25/04/2023,weather,incident\n04/26/2023,weather,incident\n")


@pytest.mark.parametrize("days", [("23-01-25", "23-03-02"), ("230125", "230302")])
def test_a_year_of_two_digits_that_could_come_first_is_asked_about(read, days):
    text = CLEAN.replace("2023-01-25", days[0]).replace("2023-03-02", days[1])
    with pytest.raises(NeedsAnswers, match="23-01-25 could begin with its year"):
        read(text)
    assert facts(read(text, Answers(date_order="year first"))) == EVENTS
    assert facts(read(text, Answers(date_order="day first")))[0][0] == date(2025, 1, 23)
    # An answer that was saved for such a file does not upset one with whole years.
    assert (
        facts(read(CLEAN.replace("2023-01-25", "25/01/2023"), Answers(date_order="year first")))
        == EVENTS
    )


@pytest.mark.parametrize("text", ["05 paź 2021", "2021-Q2", "W05 2021", "2021-05 Total"])
def test_a_number_beside_an_unknown_word_is_no_month(read, text):
    contents = read(f"{CLEAN}{text},weather,incident\n")
    assert (facts(contents), [row.line for row in contents.unread]) == (EVENTS, [4])


def test_two_columns_that_could_hold_the_same_thing_are_asked_about(read):
    text = "Timestamp,Event date,category,severity\n2023-02-01 10:00,2023-01-25,weather,incident\n"
    with pytest.raises(NeedsAnswers, match=r"could hold the date: 'Timestamp'.*'Event date'"):
        read(text)
    assert facts(read(text, Answers(columns={"Event date": "date"}))) == EVENTS[:1]
    with pytest.raises(NeedsAnswers, match="could hold the hours"):
        read("month,flight hours,block hours\n2023-01,100,120\n")


def test_a_data_frame_s_index_is_no_risk_index(read):
    rows = "".join(f"{n},2023-0{n + 1},4,9\n" for n in range(3))
    assert {m.stated_index for m in read(f"index,month,crew,risk index\n{rows}").months} == {9}
    assert {m.stated_index for m in read(f"index,month,crew,weather\n{rows}").months} == {None}


@pytest.mark.parametrize("placeholder", ["TBD", "0", "2.02E+11", "9999"])
def test_what_stands_for_several_events_is_no_id(read, placeholder):
    rows = (f"{placeholder},2023-01-{day},weather,incident\n" for day in (20, 20, 21, 22))
    contents = read(f"id,{HEADER}7,2023-01-19,crew,incident\n{''.join(rows)}")
    assert [event.reference for event in contents.lists[0]] == ["7", *[None] * 4]


def test_another_register_s_columns_and_wordings_are_asked_about(read):
    text = "Quand;Cause;Niveau\n" + "25/01/2023;Météo;Élevé\n" * 3
    with pytest.raises(NeedsAnswers, match="date or the severity or the category"):
        read(text, encoding="latin-1")
    columns = {"Quand": "date", "Cause": "category", "Niveau": "severity"}
    with pytest.raises(NeedsAnswers, match=r"'Météo'.*'Élevé'") as asked:
        read(text, Answers(columns=columns))
    assert asked.value.question.columns[2].values == {"Élevé": 3}
    words = {"category": {"METEO": "weather"}, "severity": {"élevé": "accident"}}
    found = facts(read(text, Answers(columns=columns, wordings=words)))
    assert found == [(date(2023, 1, 25), "weather", "accident")] * 3


def test_a_list_with_a_column_for_the_crew_is_not_taken_for_a_monthly_table(read):
    with pytest.raises(NeedsAnswers, match="fit no monthly table"):
        read("date,crew,level\n" + "2023-01-25,2,high\n" * 3)


def test_a_column_of_counts_is_not_taken_for_single_events(read):
    assert len(facts(read("month,category,severity,count\n2023-01,weather,incident,4\n"))) == 4


def test_a_quiet_month_is_covered_and_a_hole_in_a_busy_register_is_not(read):
    assert statuses(read(CLEAN)) == {
        "2023-01": "complete",
        "2023-02": "complete",
        "2023-03": "unfinished",
    }
    rows = (f"2022-{m:02}-{d},weather,incident\n" for m in (1, 2, 4, 8, 9) for d in range(10, 29))
    found = statuses(read(HEADER + "".join(rows)))
    assert [month[5:] for month, status in found.items() if status != "complete"] == [
        "05",
        "06",
        "07",
    ]
    running = statuses(read(f"{HEADER}{date.today()},weather,incident\n"))
    assert [*running.values()] == ["unfinished"]


@pytest.mark.parametrize(
    ("first", "last", "unfinished"),
    [(1, 181, []), (2, 179, []), (1, 176, ["2022-06"]), (12, 181, ["2022-01"])],
)
def test_a_busy_list_that_begins_or_ends_within_a_month_leaves_it_unfinished(
    read, first, last, unfinished
):
    days = [date(2021, 12, 31) + timedelta(n) for n in range(first, last + 1)]
    found = statuses(read(HEADER + "".join(f"{day},weather,incident\n" * 2 for day in days)))
    assert [month for month, status in found.items() if status != "complete"] == unfinished


def test_a_day_without_its_year_is_not_taken_for_a_month(read):
    contents = read(CLEAN + "12-Feb,weather,incident\nFeb 12,weather,incident\n")
    assert (facts(contents), [row.line for row in contents.unread]) == (EVENTS, [4, 5])
    assert facts(read("month,category,severity\nFeb-12,weather,incident\n"))[0][0].year == 2012


@pytest.mark.parametrize(
    "months", [("Jan 2012", "Mar-12"), ("01/01/2012", "01/03/2012"), ("1/2012", "2012.03")]
)
def test_a_table_like_the_paper_s_keeps_its_index_and_its_gaps(read, months):
    contents = read(
        "Month;Flight crew (x1);Aircraft maintenance;Mechanics failure;Risk index;Flights\n"
        f"{months[0]};3;1;;2,75;1.200\n{months[1]};0;0;0;0;900\nTotal;3;1;0;2,75;2.100\n"
    )
    assert [(m.month, m.totals, m.stated_index, m.flights) for m in contents.months] == [
        ("2012-01", [3, 1, 0, 0, 0, 0, 0], 2.75, 1200),
        ("2012-03", [0] * 7, 0, 900),
    ]
    assert [row.line for row in contents.unread] == [4]


def test_a_count_that_is_not_known_is_no_zero(read):
    contents = read("month,crew,weather,atc\n2023-01,2,-,n/a\n2023-02,N/A,1,n/a\n")
    assert (statuses(contents), contents.unread[0].line) == ({"2023-01": "complete"}, 3)


def test_exposure_is_summed_by_month_and_an_unclear_comma_is_refused(read):
    (month,) = read("date,hours\n2023-01-20,10:30\n2023-01-21,\uff11.\uff15\n").months
    assert (month.status, month.hours) == (None, 12)
    with pytest.raises(ForewarnError, match="1,200 could mark decimals or thousands"):
        read("month;hours\n2023-01;1,200\n")
    with pytest.raises(ForewarnError, match=r"1\.200 could mark decimals or thousands"):
        read("month;hours\n2023-01;1.200\n")


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("month;flights;hours\n2023-01;1.200;1.850\n", 1850),
        ("month;flights;hours\n2023-01;1,200;1,850\n", 1850),
        ('month,hours\n2023-01,"1,850"\n', 1850),
        ("month,hours\n2023-01,1.850\n", 1.85),
    ],
)
def test_the_rest_of_a_table_tells_thousands_from_decimals(read, text, hours):
    assert read(text).months[0].hours == hours


@pytest.mark.parametrize(
    ("rows", "hours"),
    [
        ("01,A,4 01,B,5 01,Total,9 02,All,7", [9, 7]),
        ("01,A,4 01,B,5 02,A,7 01,A,4 01,B,5 02,A,7", [9, 7]),
        ("01,,9 01,,9 02,,7 03,,8", [9, 7, 8]),
        ("01-05,A,2 01-05,A,2 02-05,A,2 02-05,A,2", [4, 4]),
    ],
    ids=["a total", "pasted twice", "a row twice", "there and back"],
)
def test_exposure_counts_once(read, rows, hours):
    lines = (f"2023-{row},All\n" for row in rows.split())
    contents = read("date,aircraft,hours,base\n" + "".join(lines))
    assert [month.hours for month in contents.months] == hours


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no table"),
        (HEADER, "no table"),
        (HEADER + "never,weather,incident\n", "Line 2: “never” is not a date"),
        ("date,category,severity,simulated\n2023-01-25,weather,incident,1\n", "simulated"),
        ("month,category,severity,count\n2023-01,weather,incident,1e9\n", "limit of 500,000"),
        (CLEAN + " " * 2000, "limit of"),
    ],
)
def test_what_is_no_register_is_refused_by_name(read, monkeypatch, text, cause):
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    with pytest.raises(ForewarnError, match=rf"register\.csv: .*{cause}"):
        read(text)


def test_cenipa_s_export_counts_each_occurrence_once(data, tmp_path):
    with (data / "occurrences/events.csv").open() as file:
        derived = {row["id"]: row for row in csv.DictReader(file)}
    contents = read_register(data / "occurrences/cenipa.zip")
    (events,) = contents.lists
    assert Counter(event.severity for event in events) == {
        "incident": 10_363,
        "serious incident": 1_260,
        "accident": 3_003,
    }
    assert all(str(event.day) == derived[event.reference]["date"] for event in events)
    assert sum(event.category == "maintenance" for event in events) == 544
    assert sum(event.category == derived[event.reference]["category"] for event in events) == 14_358
    assert (statuses(contents)["2026-05"], contents.unread) == ("unfinished", [])

    with zipfile.ZipFile(data / "occurrences/cenipa.zip") as archive:
        head = b"".join(archive.read("ocorrencia.csv").splitlines(keepends=True)[:300])
    (tmp_path / "ocorrencia.csv").write_bytes(head)
    (alone,) = read_register(tmp_path / "ocorrencia.csv").lists
    assert (len(alone), {event.category for event in alone}) == (299, {None})
    accident = next(event.reference for event in alone if event.severity == "accident")
    aircraft = f"codigo_ocorrencia2;aeronave_fatalidades_total\n{accident};0\n{accident};2\n"
    (tmp_path / "aeronave.csv").write_text(aircraft)
    (joined,) = read_register(tmp_path).lists
    assert [event.reference for event in joined if event.severity == "fatal accident"] == [accident]
