"""Users' sessions with the app."""

import base64
import copy
import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from urllib.parse import unquote, urljoin, urlsplit

from .answer import Answer
from .forms import Form, login_form
from .transport import exchange
from .values import SetupError, in_cookie, in_header, in_json, in_url, secret

Pairs = Mapping[str, str] | Sequence[tuple[str, str]] | None

TIME_LIMIT = 30.0
# Cookies that a page's scripts would repeat in a header.
CSRF_HEADERS = {
    "csrftoken": "X-CSRFToken",
    "xsrf-token": "X-XSRF-Token",
    "_xsrf": "X-XSRFToken",
    "csrf-token": "X-CSRF-Token",
    "csrf_token": "X-CSRF-Token",
    "csrf_access_token": "X-CSRF-Token",
    "_csrf": "X-CSRF-Token",
}
_common_headers: dict[str, str] = {}


def configure(default_url: str, headers: Mapping[str, str] | None = None) -> None:
    os.environ["BASE_URL"] = (os.environ.get("BASE_URL") or default_url).rstrip("/")
    _common_headers.update(headers or {})


def _origin_of(url: str) -> str:
    return "/".join(url.split("/")[:3])


def origin() -> str:
    """The base URL without its path."""
    return _origin_of(os.environ["BASE_URL"])


def _url(target: str) -> str:
    return os.environ["BASE_URL"] + target if target.startswith("/") else target


def _pairs(pairs: Pairs) -> list[tuple[str, str]]:
    return list(pairs.items() if isinstance(pairs, Mapping) else pairs or [])


def _layered(*layers: Pairs) -> list[tuple[str, str]]:
    """A later layer replaces the headers of the same name."""
    headers: list[tuple[str, str]] = []
    for layer in map(_pairs, layers):
        names = {name.lower() for name, _ in layer}
        headers = [pair for pair in headers if pair[0].lower() not in names] + layer
    return headers


class Session:
    """One user's headers and cookies."""

    def __init__(self, headers: Mapping[str, str] | None = None) -> None:
        self.headers = dict(headers or {})
        self.cookies: dict[str, str] = {}
        self.query = ""

    def copy(self) -> "Session":
        return copy.deepcopy(self)

    def send(
        self,
        method: str,
        target: str,
        *,
        headers: Pairs = None,
        cookies: Pairs = None,
        json: object = None,
        body: str | Sequence[str | bytes] | None = None,
        within: float | None = None,
    ) -> Answer:
        """The target is encoded already. Only with `within` may the answer be missing."""
        url = _url(target)
        if self.query:
            url += ("&" if "?" in url else "?") + self.query
        implied = {}
        if json is not None:
            body, implied["Content-Type"] = in_json(json), "application/json"
        if jar := _layered(cookies, self.cookies):
            implied["Cookie"] = "; ".join(f"{name}={value}" for name, value in jar)
        for name, value in self.cookies.items():
            if header := CSRF_HEADERS.get(
                re.sub("^__(host|secure)-", "", name.lower())
            ):
                implied[header] = in_header(unquote(value))
        parts = [body] if isinstance(body, str) else body or []
        data = b"".join(p.encode() if isinstance(p, str) else p for p in parts)
        layers = ({"Accept": "*/*"}, _common_headers, self.headers, implied, headers)
        answer = exchange(method, url, _layered(*layers), data, within or TIME_LIMIT)
        if answer.is_missing and within is None:
            raise SetupError(str(answer))
        for line in answer.all_headers("Set-Cookie"):
            name, _, value = (
                part.strip() for part in line.split(";")[0].partition("=")
            )
            if not value or re.search(
                r"(?i);\s*(max-age=[0-]|expires=[^;]*1970)", line
            ):
                self.cookies.pop(name, None)
            else:
                self.cookies[name] = value
        return answer

    def submit_form(
        self,
        method: str,
        target: str,
        *,
        credentials: tuple[str, str],
        headers: Pairs = None,
        username_field: str = "",
        password_field: str = "",
        fields: Mapping[str, str] | None = None,
    ) -> Answer:
        """Fills the login form on a page; where there is none, posts the fields there."""
        page = _url(target)
        form = login_form(self.send("GET", page, headers=headers).text) or Form()
        action = urljoin(page, form.action).split("#")[0]
        if _origin_of(action) != _origin_of(page):
            raise SetupError("the login form sends the password to another origin")
        values = {
            **form.hidden,
            **form.button,
            username_field or form.username_field or "username": credentials[0],
            password_field or form.password_field or "password": credentials[1],
            **(fields or {}),
        }
        body = "&".join(f"{in_url(name)}={in_url(v)}" for name, v in values.items())
        usual = {"Content-Type": "application/x-www-form-urlencoded", "Referer": page}
        answer = self.send(method, action, headers=_layered(usual, headers), body=body)
        onward = answer.header("Location")
        sent_back = (
            onward and urlsplit(urljoin(action, onward)).path == urlsplit(page).path
        )
        answer.require_login(not (sent_back or login_form(answer.text)))
        return answer

    def use_cookies(self, answer: Answer) -> None:
        answer.require_login(bool(self.cookies))

    def use_token(self, token: str, place: str, name: str, prefix: str) -> None:
        value = prefix + token.removeprefix(prefix)
        if place == "query":
            self.query = f"{in_url(name)}={in_url(value)}"
        elif place == "cookie":
            self.cookies[name] = in_cookie(value)
        else:
            self.headers[name] = in_header(value)

    def use_basic(self, username: str, password: str) -> None:
        pair = base64.b64encode(f"{username}:{password}".encode()).decode()
        self.headers["Authorization"] = f"Basic {pair}"

    def use_output(
        self, output: str, pointer: str, place: str, name: str, prefix: str
    ) -> None:
        """A login command prints a token, header lines, or JSON that holds a token."""
        lines = re.findall(r"(?m)^([\w-]+): +(.*?)\r?$", output)
        if lines and not pointer:
            self.headers.update(lines)
        else:
            printed = Answer("the login command", 200, body=output.encode())
            self.use_token(printed.token(pointer), place, name, prefix)


def anonymous() -> Session:
    """A visitor without credentials or cookies."""
    return Session()


def together(*calls: Callable[[], Answer]) -> list[Answer]:
    """Makes the calls at the same moment."""
    start = Barrier(len(calls))

    def run(call: Callable[[], Answer]) -> Answer:
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def wait(milliseconds: int) -> None:
    time.sleep(milliseconds / 1000)


def _run(command: list[str], variables: dict[str, str], purpose: str) -> str:
    environment = {**os.environ, **variables}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise SetupError(f"the {purpose} failed with status {done.returncode}")
    return done.stdout.decode(errors="replace")


def run_command(command: list[str], username: str, password: str) -> str:
    variables = {
        "SHAKEDOWN_USER": username,
        "SHAKEDOWN_PASSWORD": password,
        "SHAKEDOWN_URL": os.environ["BASE_URL"],
    }
    return _run(command, variables, "login")


def reset_app() -> None:
    _run(["sh", "-c", secret("RESET_COMMAND")], {}, "reset")
