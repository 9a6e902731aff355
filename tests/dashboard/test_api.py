import io
import re
import runpy
import shutil
from pathlib import Path

import pytest
from openapi_pydantic import parse_obj

from forewarn.dashboard.api import dispatch
from forewarn.service.accounts import add_account
from forewarn.service.credentials import create_token
from forewarn.service.fleet import list_flights
from forewarn.service.risk.importing import import_register
from forewarn.service.throttle import Throttle
from forewarn.service.worker import work
from forewarn.service.workspace import Workspace

API = "/api/v1"


@pytest.fixture
def workspace(demo_folder, tmp_path):
    return Workspace(shutil.copytree(demo_folder, tmp_path / "workspace"))


@pytest.fixture
def client(workspace, server_of):
    add_account(workspace, "nightly", "analyst", "several plain words")
    client = server_of(workspace).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {create_token(workspace, 'nightly', 'a')}"
    return client


def every(client, address):
    pages = [client.get(API + address).json]
    while pages[-1]["next"]:
        pages.append(client.get(pages[-1]["next"]).json)
    return [item for page in pages for item in page["items"]], len(pages)


def test_the_description_is_valid(client):
    answer = client.get(f"{API}/openapi.json")
    described = parse_obj(answer.json)
    used = set(re.findall(r'"#/components/schemas/([^"]+)"', answer.text))
    assert used <= described.components.schemas.keys()
    assert "#/$defs" not in answer.text


def test_the_reference_is_what_the_endpoints_say():
    """To renew it, run tests/dashboard/api_reference.py."""
    made = runpy.run_path(Path(__file__).with_name("api_reference.py"))
    assert made["KEPT"].read_text(encoding="utf-8") == made["reference"]()


def test_a_token_opens_the_api_and_nothing_else(client):
    assert client.get(f"{API}/flights").status_code == 200
    assert client.get("/pulse").status_code == 401
    for given in ("Bearer fw_wrong", "Bearer", "Basic bmlnaHRseTpz", ""):
        refused = client.get(f"{API}/flights", headers={"Authorization": given})
        assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert "token" in refused.json["error"]


def test_an_upload_becomes_a_flight_with_findings(data, workspace, client):
    recording = (data / "dashlink" / "666200402020631.mat").open("rb")
    files = [(recording, "666200402020631.mat"), (io.BytesIO(b"MATLAB 5.0"), "torn.mat")]
    job = client.post(f"{API}/uploads?type=Regional jet", data={"file": files})
    assert (job.status_code, job.json["status"]) == (202, "queued")
    work(workspace, "flights", idle_s=0)
    (report,) = client.get(f"{API}/jobs/{job.json['id']}").json["result_ids"]
    (torn, read), pages = every(client, f"/imports/{report}?limit=1")
    assert (torn["outcome"], read["outcome"], pages) == ("failed", "imported", 2)

    (flight,), _ = every(client, "/flights?type=regional jet&since=2004-02-20")
    assert [flight["id"]] == read["flight_ids"]
    assert (flight["month"], flight["flown_at"], flight["simulated"]) == ("2004-02", None, False)
    analysis = client.get(f"{API}/flights/{flight['id']}/findings").json
    assert len(analysis["findings"]) == flight["finding_count"]
    assert not next(c for c in analysis["coverage"] if c["check"] == "precursors")["assessed"]


def test_pages_hold_every_flight_and_finding_once(workspace, client):
    own = list_flights(workspace)
    flights, pages = every(client, "/flights?limit=2&sort=concern&descending=true")
    assert ([flight["id"] for flight in flights], pages) == ([flight.id for flight in own], 3)
    findings, _ = every(client, "/findings?limit=3")
    assert (
        len({one["id"] for one in findings}) == len(findings) == sum(f.finding_count for f in own)
    )
    stalls, _ = every(client, "/findings?limit=1&kind=stall")
    assert stalls == [one for one in findings if one["kind"] == "stall"] != []
    assert all(one["simulated"] for one in flights + findings)


def test_an_annotation_is_made_contested_acted_on_and_withdrawn(client):
    finding = client.get(f"{API}/findings").json["items"][0]
    said = {"verdict": "confirmed", "note": "Slow", "action": "Brief", "owner": "Training"}
    address = f"{API}/findings/{finding['id']}/annotation"
    made = client.post(address, json=said | {"due": "2040-01-31"}).json
    assert (made["author"], made["finding_ids"]) == ("nightly", [finding["id"]])
    assert client.post(address, json={"verdict": "false_alarm"}).status_code == 409

    address = f"{API}/annotations/{made['id']}"
    edited = client.patch(address, json={"version": made["version"], "note": None}).json
    assert (edited["note"], edited["verdict"]) == ("", "confirmed")
    assert (
        client.patch(address, json={"version": made["version"], "note": "Late"}).status_code == 409
    )
    assert client.get(address).json["history"][-1]["after"] == {"note": "Late"}

    (action,) = made["actions"]
    done = {"version": action["version"], "done": True}
    assert client.patch(f"{API}/actions/{action['id']}", json=done).json["done"]
    assert client.delete(address).json["withdrawn"]
    span = {"start_s": 100, "end_s": 130, "comment": "Missed"}
    marked = client.post(f"{API}/flights/{finding['flight_id']}/annotations", json=span)
    assert every(client, "/annotations")[0] == [marked.json]


def test_the_risk_index_and_its_forecast(workspace, client, tmp_path):
    months = [f"{year}-{month:02}" for year in (2018, 2019, 2020) for month in range(1, 13)]
    rows = (f"{m}-{day},Flight crew,Incident" for m in months for day in ("01", "15", "28"))
    (path := tmp_path / "register.csv").write_text("\n".join(["Date,Category,Severity", *rows]))
    import_register(workspace, path)
    index, _ = every(client, "/risk/index?limit=10&until=2020-06")
    assert [(one["month"], one["index"]) for one in index] == [(month, 3) for month in months[:30]]
    forecast = client.get(f"{API}/risk/forecast?months=2&until=2020-06").json
    assert [one["month"] for one in forecast["months"]] == ["2020-07", "2020-08"]
    assert all(m["index"]["lower_95"] <= 3 <= m["index"]["upper_95"] for m in forecast["months"])
    assert not forecast["simulated"]


def test_bad_input_gets_its_cause_and_changes_nothing(workspace, client, monkeypatch):
    span, before = "/flights/1/annotations", workspace.revision()
    nested = {"data": "[" * 5000, "content_type": "application/json"}
    many = [(io.BytesIO(b"1"), "a.csv") for _ in range(501)]
    for method, address, sent, status, cause in [
        ("GET", "/flights?limit=501", {}, 400, "limit"),
        ("GET", "/flights?verdikt=confirmed", {}, 400, "verdikt"),
        ("GET", "/flights?kind=stall&kind=upset", {}, 400, "only once"),
        ("GET", "/flights?since=yesterday", {}, 400, "since"),
        ("GET", "/flights?type=Glider", {}, 404, "Glider"),
        ("GET", f"/findings?after={10**30}", {}, 400, "after"),
        ("GET", f"/flights/{10**30}", {}, 404, "no flight"),
        ("GET", "/risk/index?until=soon", {}, 400, "soon"),
        ("GET", "/elsewhere", {}, 404, "not found"),
        ("DELETE", "/flights/1", {}, 405, "not allowed"),
        ("POST", span, {"data": "start_s=1"}, 415, "JSON"),
        ("POST", span, nested, 400, "JSON"),
        ("POST", span, {"json": {"start_s": 9, "end_s": 1}}, 400, "no span"),
        ("POST", span, {"json": {"start_s": 1, "end_s": "inf"}}, 400, "finite"),
        ("POST", span, {"json": {"note": "x" * 2**20}}, 413, "exceeds"),
        ("POST", "/uploads", {"data": b"1,2"}, 400, "multipart"),
        ("POST", "/uploads", {"data": {"file": (io.BytesIO(b"1"), "../a")}}, 400, "leads out"),
        ("POST", "/uploads", {"data": {"file": many}}, 413, "exceeds"),
    ]:
        answer = client.open(API + address, method=method, **sent)
        assert (answer.status_code, cause in answer.json["error"]) == (status, True), answer.text
    assert workspace.revision() == before
    assert not list(workspace.uploads.iterdir())

    monkeypatch.setattr(dispatch, "_REQUESTS", Throttle(2, 60, "requests"))
    *allowed, refused = (client.get(f"{API}/flights/1") for _ in range(3))
    assert [answer.status_code for answer in (*allowed, refused)] == [200, 200, 429]
    assert 0 < int(refused.headers["Retry-After"]) <= 60
