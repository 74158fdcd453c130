"""Users' sessions with the app."""

import base64
import copy
import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from string import punctuation
from threading import Barrier
from urllib.parse import quote, unquote, urljoin, urlsplit

from . import tokens
from .answer import Answer
from .forms import Form, csrf_header, login_form
from .leaks import new_lines
from .transport import exchange
from .values import SetupError, in_cookie, in_header, in_json, in_url, secret

Pairs = Mapping[str, str] | Sequence[tuple[str, str]] | None

JSON = "application/json"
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


def _onward(url: str, answer: Answer) -> str:
    """Where an answer redirects to, if that is on the same origin."""
    if answer.status not in (301, 302, 303, 307, 308) or not answer.header("Location"):
        return ""
    onward = quote(urljoin(url, answer.header("Location")), safe=punctuation)
    return onward.split("#")[0] if _origin_of(onward) == _origin_of(url) else ""


class Session:
    """One user's headers and cookies."""

    def __init__(self, headers: Mapping[str, str] | None = None) -> None:
        self.headers = dict(headers or {})
        self.cookies: dict[str, str] = {}
        self.query = ""
        self.same_site: dict[str, str] = {}
        self.cookies_before_login: dict[str, str] = {}
        self.repeats_csrf_cookies = True

    def copy(self) -> "Session":
        return copy.deepcopy(self)

    def with_cookie(self, name: str, value: str) -> "Session":
        session = self.copy()
        session.cookies[name] = in_cookie(value)
        return session

    def before_login(self) -> "Session":
        session = Session()
        session.cookies = dict(self.cookies_before_login)
        return session

    def from_another_site(self, safe_method: bool = False) -> "Session":
        """Only the cookies that a browser would add."""
        kept_home = {"strict"} if safe_method else {"strict", "lax"}
        session = Session()
        session.repeats_csrf_cookies = False
        session.cookies = {
            name: value
            for name, value in self.cookies.items()
            if self.same_site.get(name) not in kept_home
        }
        return session

    def tokens(self) -> list[str]:
        name, _, value = self.query.partition("=")
        pairs = [*self.headers.items(), *self.cookies.items(), (name, unquote(value))]
        found = [pair[1].split(" ")[-1] for pair in pairs if tokens.is_credential(*pair)]
        return [token for token in found if len(token) >= 8]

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

    def with_token_signed_by(self, key: str) -> "Session":
        return self._forged(lambda jwt: tokens.signed(jwt, key), False)

    def _follow(self, url: str, answer: Answer, headers: Pairs) -> tuple[str, Answer]:
        for _ in range(MOST_REDIRECTS):
            if not (onward := _onward(url, answer)):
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
        follow: bool = False,
        channel: str = "",
        watch_logs: bool = False,
    ) -> Answer:
        """The target is encoded already. Only with `within` may the answer be missing."""
        url, own = _url(target), _pairs(headers)
        if json is not None:
            body, own = in_json(json), _layered({"Content-Type": JSON}, own)
        parts = [body] if isinstance(body, str) else body or []
        data = b"".join(p.encode() if isinstance(p, str) else p for p in parts)
        redirects: list[Answer] = []
        while True:
            address = url + ("&" if "?" in url else "?") * bool(self.query) + self.query
            lines = _layered(self._implied(cookies), own)
            answer = exchange(method, address, lines, data, within or TIME_LIMIT, channel)
            if answer.is_missing and within is None:
                raise SetupError(str(answer))
            self._keep_cookies(answer)
            url = _onward(url, answer) if follow else ""
            # Over plain HTTP, a redirect to the base URL leaves the origin.
            leaves = channel == "plain" and answer.header("Location").startswith("https:")
            if not url or leaves or len(redirects) == MOST_REDIRECTS:
                break
            redirects.append(answer)
            if answer.status not in (307, 308) and method != "HEAD":
                method, data = "GET", b""
                own = [pair for pair in own if pair[0].lower() != "content-type"]
        answer.redirects = redirects
        answer.held_cookies = "\n".join(map(unquote, self.cookies.values()))
        answer.log = new_lines() if watch_logs else ""
        return answer

    def _implied(self, cookies: Pairs) -> list[tuple[str, str]]:
        """The headers that a request has unless it says otherwise."""
        implied = {}
        if jar := _layered(cookies, self.cookies):
            implied["Cookie"] = "; ".join(f"{name}={value}" for name, value in jar)
        for name, value in self.cookies.items() if self.repeats_csrf_cookies else ():
            if header := CSRF_HEADERS.get(
                re.sub("^__(host|secure)-", "", name.lower())
            ):
                implied[header] = in_header(unquote(value))
        return _layered({"Accept": "*/*"}, _common_headers, self.headers, implied)

    def _keep_cookies(self, answer: Answer) -> None:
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
                rule = re.search(r"; *samesite=(\w+)", line.lower())
                self.same_site[name] = rule[1] if rule else ""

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
        self.cookies_before_login = dict(self.cookies)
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
