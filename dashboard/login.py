"""Finds out who is asking before anything else happens, and lets them sign in and out."""

import re
from dataclasses import dataclass
from importlib.resources import files

from flask import Blueprint, Flask, Request, abort, current_app, g, redirect, request, session
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user

from forewarn.dashboard.guard import is_relayed
from forewarn.dashboard.page import url
from forewarn.dashboard.reach import Reach
from forewarn.service.access import Actor
from forewarn.service.accounts import has_accounts
from forewarn.service.credentials import (
    Kind,
    WrongPasswordError,
    cookie_key,
    identify,
    sign_in,
    sign_out,
)
from forewarn.service.throttle import TooOftenError
from forewarn.service.workspace import Workspace

routes = Blueprint("login", __name__)

API = "/api/"
PUBLIC = ("/login", "/assets/base.css", "/assets/components.css", "/assets/logo.svg")
# Dash's endpoints for every page's address, and that of the one page which is sent with its charts.
_PAGES = ("/", "/<path:path>", "flight._arrive")
_MAX_FORM_BYTES = 16 * 2**10


@dataclass
class _Visitor(UserMixin):  # type: ignore[misc]
    id: str  # the secret of their session, or their token
    kind: Kind
    actor: Actor


def require_login(server: Flask, workspace: Workspace, reach: Reach) -> None:
    server.config.update(
        SECRET_KEY=cookie_key(workspace),
        SESSION_COOKIE_NAME="__Host-forewarn" if reach.secure else "forewarn",
        SESSION_COOKIE_SECURE=reach.secure,
        SESSION_COOKIE_SAMESITE="Lax",
        LOGIN_REQUIRED=reach.shared,
    )
    manager = LoginManager(server)
    manager.session_protection = None  # sessions are kept, and ended, in the catalog
    manager.user_loader(lambda secret: _visitor("session", secret))
    manager.request_loader(_token_holder)
    server.before_request(_admit)
    server.register_blueprint(routes)


def start_session(secret: str) -> None:
    session.clear()
    login_user(_visitor("session", secret))


def _served() -> Workspace:
    served: Workspace = current_app.config["WORKSPACE"]
    return served


def _visitor(kind: Kind, secret: str) -> _Visitor | None:
    actor = identify(_served(), kind, secret)
    return _Visitor(secret, kind, actor) if actor else None


def _token_holder(asking: Request) -> _Visitor | None:
    """A token opens the API, and no page."""
    given = asking.authorization
    if asking.path.startswith(API) and given and given.type == "bearer" and given.token:
        return _visitor("token", given.token)
    return None


def _login_required() -> bool:
    """Once true it stays so, or removing the last account would throw a running server open."""
    if not current_app.config["LOGIN_REQUIRED"] and has_accounts(_served()):
        current_app.config["LOGIN_REQUIRED"] = True
    return bool(current_app.config["LOGIN_REQUIRED"])


def _admit() -> ResponseReturnValue | None:
    if not _login_required():
        if is_relayed():
            abort(403, "Behind a proxy, Forewarn needs accounts and --public-url.")
        g.workspace = _served()
    elif current_user.is_authenticated:
        g.workspace = _served().acting_as(current_user.actor)
    elif request.path.startswith(API):
        abort(401, "Send a valid token in the header Authorization: Bearer TOKEN.")
    elif request.path not in PUBLIC:
        if request.endpoint not in _PAGES and request.headers.get("Sec-Fetch-Mode") != "navigate":
            abort(401, "Sign in first.")
        return redirect(url("/login", next=request.full_path.removesuffix("?")))
    return None


@routes.get("/login")
def _ask() -> ResponseReturnValue:
    return redirect(_destination()) if "workspace" in g else _form()


@routes.post("/login")
def _sign_in() -> ResponseReturnValue:
    request.max_content_length = _MAX_FORM_BYTES
    name, password = (request.form.get(field, "") for field in ("name", "password"))
    try:
        secret = sign_in(_served(), name, password, request.remote_addr or "")
    except WrongPasswordError as error:
        return _form(name, str(error)), 401
    except TooOftenError as error:
        return _form(name, str(error)), 429, {"Retry-After": str(error.wait_s)}
    _end_session()
    start_session(secret)
    return redirect(_destination(), 303)


@routes.post("/logout")
def _sign_out() -> ResponseReturnValue:
    _end_session()
    return redirect("/login", 303)


def _end_session() -> None:
    if current_user.is_authenticated:
        sign_out(_served(), current_user.id)
        logout_user()


def _destination() -> str:
    """Only ever a page of this site."""
    wanted = request.args.get("next", "")
    return wanted if re.fullmatch(r"/(?![/\\])[^\x00-\x1f\x7f]*", wanted) else "/"


def _form(name: str = "", problem: str | None = None) -> str:
    page = (files("forewarn") / "assets" / "login.html").read_text(encoding="utf-8")
    return current_app.jinja_env.from_string(page).render(name=name, problem=problem)
