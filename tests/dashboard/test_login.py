import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from typer.testing import CliRunner

from forewarn.cli.main import app
from forewarn.dashboard import server
from forewarn.dashboard.reach import Reach
from forewarn.engine.errors import ForewarnError
from forewarn.service.accounts import add_account, remove_account
from forewarn.service.credentials import identify, sign_in
from forewarn.service.workspace import Workspace

PASSWORD = "several plain words"
FORM = {"name": "analyst", "password": PASSWORD}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def test_an_account_made_while_it_runs_locks_it_until_it_restarts(workspace, server_of):
    flask = server_of(workspace)
    client, thief = flask.test_client(), flask.test_client()
    assert client.get("/pulse").status_code == 200
    add_account(workspace, "analyst", "analyst", PASSWORD)
    assert client.get("/pulse").status_code == 401
    login = client.get("/flights/3?finding=4").location

    wrong = client.post(login, data={"name": "<b>analyst", "password": "no"})
    assert (wrong.status_code, "<b>" in wrong.text) == (401, False)
    right = client.post(login, data=FORM)
    assert right.location == "/flights/3?finding=4"
    assert {"HttpOnly", "SameSite=Lax"} <= set(right.headers["Set-Cookie"].split("; "))
    assert client.get("/pulse").headers["Cache-Control"] == "no-store"

    thief.set_cookie("forewarn", client.get_cookie("forewarn").value)
    assert thief.get("/pulse").status_code == 200
    client.post("/logout")
    assert thief.get("/pulse").status_code == 401
    remove_account(workspace, "analyst")
    assert client.get("/pulse").status_code == 401
    assert server_of(workspace).test_client().get("/pulse").status_code == 200


def test_signing_in_never_leads_to_another_site(workspace, server_of):
    client = server_of(workspace).test_client()
    for address in ("//other.test", "/\\other.test", "https://other.test", "/\t/other.test", "a"):
        assert client.get("/login", query_string={"next": address}).location == "/"


@pytest.mark.parametrize(
    "reach",
    [{"host": "0.0.0.0"}, {"host": "::"}, {"host": "fdm.test"}, {"public_url": "https://fdm.test"}],
)
def test_without_accounts_it_serves_nobody_else(workspace, server_of, monkeypatch, reach):
    monkeypatch.setattr(server, "create_server", lambda *_, **__: pytest.fail("It would listen."))
    with pytest.raises(ForewarnError, match="forewarn accounts add"):
        server.serve(workspace, Reach(**reach), 0, open_browser=False)
    assert server_of(workspace, **reach).test_client().get("/pulse").status_code == 401


@pytest.mark.parametrize("address", ["fdm.test", "https://fdm.test/forewarn", "https://a@fdm.test"])
def test_a_public_address_is_a_scheme_and_a_host(address):
    with pytest.raises(ForewarnError, match="no path"):
        Reach(public_url=address)


def ask(site, method, path, headers, body=None, version="HTTP/1.1"):
    connection = HTTPConnection(urlsplit(site.url).netloc)
    connection._http_vsn_str = version
    connection.request(method, path, body, headers)
    with connection.getresponse() as response:
        return response


def test_a_proxy_that_was_not_announced_gets_nothing(demo_site):
    signs = ("X-Forwarded-For", "X-Forwarded-Proto", "Forwarded", "X-Real-IP", "Via", "Host")
    for path in ("/", "/flights/1/export.csv", "/api/v1/flights"):
        assert {ask(demo_site, "GET", path, {sign: "192.0.2.1"}).status for sign in signs} == {403}
        assert ask(demo_site, "GET", path, {}, version="HTTP/1.0").status == 403


def test_behind_a_tls_proxy(workspace, serve):
    add_account(workspace, "analyst", "analyst", PASSWORD)
    site = serve(workspace.root, "--public-url", "https://FDM.test:443/")

    def sign(password=PASSWORD, client="192.0.2.1", **changed):
        headers = {"Host": "fdm.test", "Origin": "https://fdm.test", "X-Forwarded-For": client}
        headers |= {"Content-Type": "application/x-www-form-urlencoded", **changed}
        return ask(site, "POST", "/login", headers, f"name=analyst&password={password}")

    assert ask(site, "GET", "/pulse", {}).status == 401  # loopback is where the proxy is
    assert sign(Host="other.test").status == 400
    assert sign(Origin="http://fdm.test").status == sign(Origin="https://other.test").status == 403
    assert sign(Host=urlsplit(site.url).netloc).status == 303  # a proxy that keeps its own Host
    entered = sign()
    cookie, *marks = entered.headers["Set-Cookie"].split("; ")
    assert (entered.headers["Location"], cookie[:7], "Secure" in marks) == ("/", "__Host-", True)
    opened = ask(site, "GET", "/", {"Host": "fdm.test", "Cookie": cookie})
    assert (opened.status, "Strict-Transport-Security" in opened.headers) == (200, True)
    assert len(str(opened.headers)) < 8000  # the proxy_buffer_size of docs/team.md

    # Only what the proxy itself adds is believed, so a made-up address gains no tries.
    tries = [sign("wrong", f"198.51.100.{n}, 192.0.2.7").status for n in range(6)]
    assert tries == [401] * 5 + [429]
    assert sign(client="192.0.2.8").status == 303


def test_the_commands_manage_accounts_and_tokens(workspace):
    def run(*arguments, typed=None):
        command = ["--workspace", str(workspace.root), *arguments]
        return CliRunner().invoke(app, command, typed, catch_exceptions=False).stdout

    run("accounts", "add", "Safety office", "--role", "Manager", typed=f"{PASSWORD}\r\n")
    assert sign_in(workspace, "safety office", PASSWORD, "127.0.0.1")
    run("accounts", "role", "safety office", "analyst")
    (listed,) = json.loads(run("accounts", "list", "--json"))
    assert (listed["name"], listed["role"], "password" in listed) == (
        "Safety office",
        "analyst",
        False,
    )
    tokens = [run("tokens", "add", "safety office", "--label", use).strip() for use in "ab"]
    run("tokens", "revoke", str(json.loads(run("tokens", "list", "--json"))[0]["id"]))
    assert [bool(identify(workspace, "token", token)) for token in tokens] == [False, True]
    run("accounts", "password", "safety office", typed="quite different words\n")
    assert sign_in(workspace, "safety office", "quite different words", "127.0.0.1")
    run("accounts", "remove", "safety office")
    assert (
        json.loads(run("accounts", "list", "--json"))
        == json.loads(run("disclosures", "--json"))
        == []
    )
