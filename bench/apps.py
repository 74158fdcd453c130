"""The facts of the real apps that the tools are compared on."""

import base64
import json
from dataclasses import dataclass
from typing import Literal

from harness import HOST, send


@dataclass(frozen=True)
class User:
    name: str
    password: str
    admin: bool = False


@dataclass(frozen=True)
class Login:
    kind: Literal["basic", "json"]
    # For json, where to post the credentials. For basic, a page that tells who is logged in.
    path: str
    # The member that the answer has only for good credentials. For json it is the token.
    member: str


@dataclass(frozen=True)
class App:
    base_path: str
    document_path: str
    login: Login | None = None
    # Schemathesis takes one set of credentials, and gets the first user's.
    users: tuple[User, ...] = ()
    # Called before each run. It is Shakedown's reset hook, which is never fuzzed, so it counts for neither.
    reset: str | None = None
    # A regular expression for the paths that Schemathesis does better without.
    peer_exclusion: str | None = None
    # Globs for operations whose 5xx comes from the installation, and counts for neither tool.
    ignored_errors: tuple[str, ...] = ()

    def url(self, port: int) -> str:
        return f"http://{HOST}:{port}{self.base_path}"

    def document_url(self, port: int) -> str:
        return f"http://{HOST}:{port}{self.document_path}"

    def authorization(self, port: int, user: User) -> str | None:
        """Logs in, and gives the value for an Authorization header; None if the app refuses."""
        if self.login is None:
            return None
        path = self.base_path + self.login.path
        basic = "Basic " + base64.b64encode(f"{user.name}:{user.password}".encode()).decode()
        if self.login.kind == "basic":
            status, body = send(port, "GET", path, {"Authorization": basic})
        else:
            credentials = json.dumps({"username": user.name, "password": user.password})
            status, body = send(port, "POST", path, {"Content-Type": "application/json"}, credentials)
        proof = json.loads(body).get(self.login.member) if status == 200 else None
        if not proof:
            return None
        return basic if self.login.kind == "basic" else f"Bearer {proof}"

    def shakedown_config(self, port: int) -> str:
        lines = [f'url = "{self.url(port)}"', f'openapi = "{self.document_url(port)}"']
        if self.reset:
            lines += ["", "[app]", f'reset = {{ request = "{self.reset}" }}']
        if self.login:
            lines += ["", "[login]", f'kind = "{self.login.kind}"']
            if self.login.kind == "json":
                lines += [f'path = "{self.login.path}"', f'token = "/{self.login.member}"']
        for user in self.users:
            lines += ["", "[[users]]", f'name = "{user.name}"', f'password = "{user.password}"']
            if user.admin:
                lines.append("admin = true")
        return "\n".join(lines) + "\n"

    def notes(self) -> list[str]:
        """What a reader of the figures must know."""
        notes = []
        if self.users:
            notes.append(f"Schemathesis runs as {self.users[0].name}; Shakedown gets every user.")
        if self.peer_exclusion:
            notes.append(f"Schemathesis runs without the paths that match `{self.peer_exclusion}`.")
        if self.reset:
            notes.append(f"`{self.reset}` is the reset hook, and counts for neither tool.")
        notes += [f"A 5xx from `{glob}` counts for neither tool." for glob in self.ignored_errors]
        return notes


APPS = {
    "kinto": App(
        base_path="/v1",
        document_path="/v1/__api__",
        login=Login("basic", "/", "user"),
        users=(
            User("alice", "alice-Pass-1234"),
            User("bob", "bob-Pass-1234"),
            User("admin", "admin-Pass-1234", admin=True),
        ),
        # With these paths it deletes its own account, and reaches far less.
        peer_exclusion="^/accounts",
    ),
    "prefect": App(
        base_path="/api",
        document_path="/api/openapi.json",
        # These need concat(), which SQLite 3.40 lacks.
        ignored_errors=("POST /events/filter", "POST /events/count-by/*"),
    ),
    "vampi": App(
        base_path="",
        document_path="/openapi.json",
        login=Login("json", "/users/v1/login", "auth_token"),
        users=(User("admin", "pass1", admin=True), User("name1", "pass1"), User("name2", "pass2")),
        reset="GET /createdb",
    ),
}
