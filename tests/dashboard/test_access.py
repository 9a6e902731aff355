"""Asks for all that access.toml lists, as each role and as nobody, among planted identities."""

import ast
import io
import json
import re
import runpy
import tomllib
import zipfile
from dataclasses import dataclass
from functools import partial
from inspect import isfunction, ismodule, signature, unwrap
from pathlib import Path
from pkgutil import resolve_name
from string import Template
from urllib.parse import urlsplit

import pyarrow.parquet
import pytest
from argon2 import PasswordHasher

from forewarn import dashboard
from forewarn.dashboard import actions, shell, uploads
from forewarn.dashboard.api import dispatch
from forewarn.service.access import RIGHTS, ROLES, Actor
from forewarn.service.disclosures import disclose

Planted = runpy.run_path(Path(__file__).with_name("planted.py"))["Planted"]

DECLARED = Template(Path(__file__).with_name("access.toml").read_text())
CALLBACKS = "/_dash-update-component"
REFUSAL = re.compile("role does not allow")
# The two forms for mapping columns are sent as they first stand, and rightly ask for more.
FAILURE = re.compile(r'"text":"(?!Choose the unit|Still open)[^"]*","tone":"error"|"Not here"')
PLANTED = {
    "file name": "wombat",
    "registration": r"\b(g.?)?zzqx\b",
    "flight number": r"qx4711|\b7654321\b|(?<!add=)(?<!recorded:)flt_number",
    "date": r"2019\W?07\W?19|19\W07\W2019|\b19 jul|jul\w* 19\b|date_day",
}


@dataclass
class Answer:
    status: int
    text: str  # with its headers, and unpacked if it is a file
    changed: bool  # the catalog
    json: object


class Visitor:
    """Leaves the workspace as it was after each request."""

    def __init__(self, app, planted, role):
        self.app, self.planted, self.role = app, planted, role
        self.rights = {"public", *RIGHTS.get(role, ())}
        self.client = app.server.test_client(use_cookies=False)
        session = {"_user_id": planted.sessions.get(role)}
        signed = app.server.session_interface.get_signing_serializer(app.server).dumps(session)
        self.cookie = f"forewarn={signed}" if role else ""
        self.declared = tomllib.loads(DECLARED.substitute(planted.ids(role or "analyst")))
        self._declare_plain_pages()

    def _declare_plain_pages(self):
        """One with the default right and no id in its address needs no line, nor do its regions."""
        pages, callbacks = self.declared["pages"], self.declared["callbacks"]
        listed = {page_at(address) for _, address in each(pages)}
        pages["flights"] += [p.path for p in shell.pages() if p not in listed and "<" not in p.path]
        regions = {name_of(self.app, key) for key in self.app.callback_map if "data-digest" in key}
        callbacks["flights"] += sorted(regions - {name for _, name in each(callbacks)})

    def ask(self, method, address, sent=None):
        workspace, headers = self.planted.workspace, {"Cookie": self.cookie}
        if self.role and address.startswith("/api/"):
            headers = {"Authorization": f"Bearer {self.planted.tokens[self.role]}"}
        if address.startswith("/uploads/begun"):
            uploads._receiving["begun"] = workspace.new_upload_folder()
        body = self.planted.body(sent) if isinstance(sent, str) else {"json": sent}
        before = workspace.revision()
        response = self.client.open(address, method=method, headers=headers, buffered=True, **body)
        changed = workspace.revision() != before
        signed_out = response.headers.get("Set-Cookie", "").startswith("forewarn=")
        if changed or signed_out or "remove_trace" in str(sent):
            self.planted.restore()
        text = f"{response.headers}{unpacked(response.data)}"
        return Answer(response.status_code, text, changed, response.get_json(silent=True))

    def call(self, key, props):
        """A callback, with the props of the components that it names."""
        callback = self.app.callback_map[key]

        def filled(wanted, with_value=True):
            id, name = wanted["id"], wanted["property"].partition("@")[0]
            found = [{"id": one, "property": wanted["property"]} for one in matching(id, props)]
            for one in found if with_value else ():
                held = 1 if name == "n_clicks" else props.get(spelt(one["id"]), {}).get(name)
                one["value"] = self.declared["typed"].get(f"{id}.{name}", held)
            return found if '["ALL"]' in id else found[0]

        output = callback["output"]
        outputs = [
            filled({"id": one.component_id_str(), "property": one.component_property}, False)
            for one in (output if isinstance(output, list) else [output])
        ]
        sent = {
            "output": key,
            "outputs": outputs if isinstance(output, list) or not outputs else outputs[0],
            "inputs": list(map(filled, callback["inputs"])),
            "state": list(map(filled, callback["state"])),
            "changedPropIds": ["{id}.{property}".format(**callback["inputs"][0])],
        }
        return self.ask("POST", CALLBACKS, sent)

    def open(self, address):
        path, _, query = address.partition("?")
        route = {"path": path, "query": f"?{query}", "once": 1}
        return self.call(key_of(self.app, "shell._open"), {"route": {"data": route}})

    def pages(self):
        return [(page, right, self.open(page)) for right, page in each(self.declared["pages"])]

    def walk(self, every_page):
        """Each thing's name, the right that it is declared to need, and the answer."""
        declared, pages = self.declared, self.pages()
        yield from pages
        for right, request in each(declared["routes"]):
            yield " ".join(request[:2]), right, self.ask(*request)
        for right, name in each(declared["actions"]):
            call = {"name": name, "arguments": declared["actions"][right][name]}
            run = key_of(self.app, "actions._run")
            yield name, right, self.call(run, {"action": {"data": call}})
        own, others = ([props_in(page.json) for *_, page in some] for some in (pages, every_page))
        for right, name in each(declared["callbacks"]):
            held = own + others if right in self.rights else others
            for key in (key for key in self.app.callback_map if name_of(self.app, key) == name):
                yield from ((name, right, self.call(key, one)) for one in self.holding(key, held))

    def holding(self, key, pages):
        callback, typed = self.app.callback_map[key], self.declared["typed"]
        wanted = callback["inputs"] + [one for one in callback["state"] if one["id"][0] != "{"]
        ids = [one["id"] for one in wanted if "{id}.{property}".format(**one) not in typed]
        found = [
            props
            for props in pages
            if all(matching(id, props) if id[0] == "{" else id in props for id in ids)
        ]
        assert found, f"No page of access.toml holds {ids}."
        return found[: 2 if "live-feed" in ids else 1]  # a replay, and a file that is followed


def matching(id, props):
    """The id itself, or those that fit it if it is a pattern."""
    if not id.startswith("{"):
        return [id]
    pattern = json.loads(id)
    fixed = {part: value for part, value in pattern.items() if not isinstance(value, list)}
    ids = (json.loads(one) for one in props if one.startswith("{"))
    return [one for one in ids if one.keys() == pattern.keys() and fixed.items() <= one.items()]


def components(tree):
    if isinstance(tree, dict) and "props" in tree:
        yield tree["props"]
    for part in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from components(part)


def props_in(page):
    shells = {"revision": {"data": 1}, "jobs-tick": {"data": 1}}
    return shells | {spelt(props["id"]): props for props in components(page) if "id" in props}


def each(by_right):
    return [(right, thing) for right, things in by_right.items() for thing in things]


def spelt(id):
    return id if isinstance(id, str) else json.dumps(id, sort_keys=True)


def name_of(app, key):
    if "callback" not in app.callback_map[key]:  # it runs in the browser
        return None
    function = unwrap(app.callback_map[key]["callback"])
    if function.__module__.endswith(".regions"):
        return key.split(".")[2]
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def key_of(app, name):
    return next(key for key in app.callback_map if name_of(app, key) == name)


def unpacked(data):
    if data.startswith(b"PAR1"):
        return str(pyarrow.parquet.read_schema(io.BytesIO(data)))
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        data = b"".join(map(archive.read, archive.namelist()))
    return data.decode(errors="replace")


def page_at(address):
    return shell._addresses().bind("").match(urlsplit(address).path)[0]


def leaks(text):
    return [kind for kind, pattern in PLANTED.items() if re.search(pattern, text.lower())]


@pytest.fixture(scope="module")
def planted(dash_app, demo_folder, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("argon2.PasswordHasher", partial(PasswordHasher, 1, 8, 1))  # quick, and weak
        planted = Planted(demo_folder, tmp_path_factory.mktemp("planted"))
        patch.setitem(dash_app.server.config, "WORKSPACE", planted.workspace)
        patch.setitem(dash_app.server.config, "LOGIN_REQUIRED", False)  # the accounts must do it
        yield planted


@pytest.fixture(scope="module")
def every_page(dash_app, planted):
    return Visitor(dash_app, planted, "administrator").pages()


def test_everything_is_declared(dash_app, planted):
    declared = Visitor(dash_app, planted, None).declared
    assert {(page_at(page).path, right) for right, page in each(declared["pages"])} == {
        (page.path, page.right) for page in shell.pages()
    }
    assert {name: right for right, name in each(declared["actions"])} == {
        name: right for name, (_, right) in actions.ACTIONS.items()
    }
    callbacks = {name_of(dash_app, key) for key in dash_app.callback_map}
    carriers = {None, "shell._open", "actions._run"}  # walked with each page and each action
    assert {name for _, name in each(declared["callbacks"])} == callbacks - carriers

    routes, requests = dash_app.server.url_map, each(declared["routes"])
    asked = [(right, method, urlsplit(address).path) for right, (method, address, *_) in requests]
    reached = {(routes.bind("").match(path, method)[0], method) for _, method, path in asked}
    assert reached | {(CALLBACKS, "POST")} >= {
        (rule.endpoint, method)
        for rule in routes.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint != "api._answer"
    }
    api = [(right, method, path) for right, method, path in asked if path.startswith("/api/")]
    found = {(dispatch._ADDRESSES.bind("").match(p, m)[0], right) for right, m, p in api}
    assert found == {(one, one.right) for one in dispatch.ENDPOINTS}


def test_every_use_case_that_the_dashboard_names_has_its_right():
    used = set()
    for path in Path(dashboard.__file__).parent.rglob("*.py"):
        source = path.read_text()
        for line in ast.walk(ast.parse(source)):
            if isinstance(line, ast.ImportFrom) and line.module.startswith("forewarn.service"):
                for name in (alias.name for alias in line.names):
                    value = resolve_name(f"{line.module}.{name}")
                    members = re.findall(rf"\b{name}\.(\w+)", source) if ismodule(value) else ()
                    used |= {value} if isfunction(value) else set()
                    used |= set(filter(isfunction, (getattr(value, one, None) for one in members)))
    use_cases = {one for one in used if "workspace" in next(iter(signature(one).parameters), "")}
    assert len(use_cases) > 100
    before_the_login = {"has_accounts", "cookie_key", "sign_in", "sign_out", "identify"}
    unguarded = {one.__name__ for one in use_cases if not hasattr(one, "right")}
    assert unguarded == {*before_the_login, "anonymous"}


def test_nobody_gets_anything(dash_app, planted, every_page):
    for name, right, answer in Visitor(dash_app, planted, None).walk(every_page):
        to_login = answer.status == 302 and "Location: /login" in answer.text
        assert right == "public" or answer.status == 401 or to_login, name
        assert (answer.changed, leaks(answer.text)) == (False, []), name


@pytest.mark.parametrize("role", ROLES)
def test_a_role_gets_what_it_may_and_no_identity(dash_app, planted, every_page, role):
    visitor, faults = Visitor(dash_app, planted, role), []
    for name, right, answer in visitor.walk(every_page):
        refused = REFUSAL.search(answer.text)
        if right not in visitor.rights:
            if not refused or answer.changed:
                faults.append(f"{name} is open")
        elif right != "public" and (refused or answer.status >= 400 or FAILURE.search(answer.text)):
            faults.append(f"{name} fails: {answer.text[-300:]}")
        faults += [f"{name} gives the {kind}" for kind in leaks(answer.text)]
        for link in {props.get("href") or "" for props in components(answer.json)}:
            opens_page = re.fullmatch(r"/[^.]*", urlsplit(link).path) and link != "/login"
            if opens_page and page_at(link).right not in visitor.rights:
                faults.append(f"{name} offers {link}")
    assert not faults, "\n".join(faults)


def test_the_day_of_an_import_is_hidden_since_it_may_be_that_of_the_flight(dash_app, planted):
    analyst = Visitor(dash_app, planted, "analyst")
    for address in ("/imports", "/imports/1", f"/flights/{planted.flight}/quality"):
        text = analyst.open(address).text
        assert re.search(r"20[2-9]\d-\d\d", text)
        assert not re.search(r"20[2-9]\d-\d\d-\d\d", text), address


def test_a_gatekeeper_who_gives_a_reason_sees_what_was_planted(dash_app, planted):
    """Or the other tests could pass because there is nothing to find."""
    disclose(planted.workspace.acting_as(Actor("gatekeeper", "gatekeeper")), "To call the crew")
    gatekeeper, analyst = (Visitor(dash_app, planted, role) for role in ("gatekeeper", "analyst"))
    flight = f"/flights/{planted.flight}"
    try:
        for address in (f"{flight}/quality", f"{flight}/annotations"):
            assert leaks(gatekeeper.open(address).text) == list(PLANTED)
        for address in (
            "/",
            "/imports/1",
            "/jobs",
            "/models",
            "/models/1",
            "/plans/1",
            "/live",
            "/spin",
        ):
            assert "file name" in leaks(gatekeeper.open(address).text), address
            assert leaks(analyst.open(address).text) == []  # nor out of a cache
        for address in (f"{flight}/report.html", f"{flight}/export.parquet?native=1"):
            assert {"file name", "date"} <= set(leaks(gatekeeper.ask("GET", address).text))
    finally:
        planted.restore()
