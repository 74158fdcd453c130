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

from . import tokens
from .answer import Answer
from .forms import Form, csrf_header, login_form
from .transport import exchange
from .values import SetupError, in_cookie, in_header, in_json, in_url, secret

Pairs = Mapping[str, str] | Sequence[tuple[str, str]] | None

TIME_LIMIT = 30.0
MOST_REDIRECTS = 10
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
_clock_moves: list[int] = []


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

    def with_cookie(self, name: str, value: str) -> "Session":
        session = self.copy()
        session.cookies[name] = in_cookie(value)
        return session

    def _forged(self, change: Callable[[str], str], opaque_too: bool) -> "Session":
        """Drops the credentials that it cannot change, which the app could accept."""
        forged = []

        def forge(value: str) -> str:
            new, count = tokens.JWT.subn(lambda jwt: change(jwt[0]), value)
            forged.append(new if count else change(value) if opaque_too else "")
            return forged[-1]

        def each(pairs: dict[str, str]) -> dict[str, str]:
            secret = [pair for pair in pairs.items() if tokens.is_credential(*pair)]
            changed = {**pairs, **{name: forge(value) for name, value in secret}}
            return {name: value for name, value in changed.items() if value}

        session = Session(each(self.headers))
        session.cookies = each(self.cookies)
        session.query = self.query and forge(self.query)
        if not any(forged):
            raise SetupError("the user has no token that can be altered in this way")
        return session

    def with_altered_token(self) -> "Session":
        return self._forged(tokens.altered, opaque_too=True)

    def with_unsigned_token(self) -> "Session":
        return self._forged(tokens.unsigned, opaque_too=False)

    def with_claim(self, name: str, value: object) -> "Session":
        return self._forged(lambda jwt: tokens.claiming(jwt, name, value), False)

    def _follow(self, url: str, answer: Answer, headers: Pairs) -> tuple[str, Answer]:
        """Follows redirects as far as they stay on the origin."""
        for _ in range(MOST_REDIRECTS):
            onward = urljoin(url, answer.header("Location")).split("#")[0]
            is_redirect = 300 <= answer.status < 400 and answer.header("Location")
            if not is_redirect or _origin_of(onward) != _origin_of(url):
                break
            url, answer = onward, self.send("GET", onward, headers=headers)
        return url, answer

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
        start = _url(target)
        page, shown = self._follow(
            start, self.send("GET", start, headers=headers), headers
        )
        form = login_form(shown.text) or Form(start)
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
        sent = _layered(usual, csrf_header(shown.text), headers)
        answer = self.send(method, action, headers=sent, body=body)
        onward = answer.header("Location")
        sent_back = (
            onward and urlsplit(urljoin(action, onward)).path == urlsplit(page).path
        )
        answer.require_login(not (sent_back or login_form(answer.text)))
        self.headers.update(csrf_header(self._follow(action, answer, headers)[1].text))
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


def _shift_clock(seconds: int) -> None:
    command = secret("CLOCK_COMMAND").replace("{seconds}", str(seconds))
    _run(["sh", "-c", command], {}, "clock command")


def move_clock(seconds: int) -> None:
    """Moves the app's clock ahead, until the test ends."""
    _shift_clock(seconds)
    _clock_moves.append(seconds)


def restore_clock() -> None:
    if _clock_moves:
        seconds = sum(_clock_moves)
        _clock_moves.clear()
        _shift_clock(-seconds)
