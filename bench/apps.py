"""The facts of the apps that the tools are compared on."""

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
    kind: Literal["basic", "json", "form"]
    # For json, where to post the credentials. For basic, a page that tells who is logged in. Else the form's.
    path: str
    # The member that the answer has only for good credentials. For json it is the token.
    member: str = ""


@dataclass(frozen=True)
class App:
    base_path: str = ""
    # A site has none, and a start page.
    document_path: str = ""
    start_page: str = "/"
    login: Login | None = None
    # A peer takes one set of credentials, and gets the first user's.
    users: tuple[User, ...] = ()
    # Called before each run. It is Shakedown's reset hook, which is never fuzzed, so it counts for none.
    reset: str | None = None
    # The starts of the paths that no tool may call.
    exclusions: tuple[str, ...] = ()
    # Those of the paths that a peer does better without, since it would lose its login there.
    peer_exclusions: tuple[str, ...] = ()
    # Globs for operations whose 5xx comes from the installation, and counts for no tool.
    ignored_errors: tuple[str, ...] = ()

    def url(self, port: int) -> str:
        return f"http://{HOST}:{port}{self.base_path}"

    def document_url(self, port: int) -> str:
        return f"http://{HOST}:{port}{self.document_path}"

    def authorization(self, port: int, user: User) -> str | None:
        """Logs in, and gives the value for an Authorization header; None if the app refuses."""
        if self.login is None or self.login.kind == "form":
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
        lines = [f"exclude = {json.dumps([path + '*' for path in self.exclusions])}"]
        if self.document_path:
            lines += [f'url = "{self.url(port)}"', f'openapi = "{self.document_url(port)}"']
        else:
            lines.append(f'url = "{self.url(port)}{self.start_page.rpartition("/")[0]}"')
        if self.reset:
            lines += ["", "[app]", f'reset = {{ request = "{self.reset}" }}']
        if self.login and self.login.kind != "form":
            lines += ["", "[login]", f'kind = "{self.login.kind}"']
            if self.login.kind == "json":
                lines += [f'path = "{self.login.path}"', f'token = "/{self.login.member}"']
        for user in self.users:
            lines += ["", "[[users]]", f'name = "{user.name}"', f'password = "{user.password}"']
            if user.admin:
                lines.append("admin = true")
        return "\n".join(lines) + "\n"


MEMBERS = tuple(User(name, f"{name}-Pass-1234", name == "admin") for name in ("alice", "bob", "admin"))

# Their users and flaws come from their programs.
PRACTICE_APPS = {
    "market": App(document_path="/openapi.json", login=Login("json", "/auth/login", "access_token")),
    "portal": App(login=Login("form", "/login"), peer_exclusions=("/logout", "/me/password")),
}
REAL_APPS = {
    "kinto": App(
        base_path="/v1",
        document_path="/v1/__api__",
        login=Login("basic", "/", "user"),
        users=MEMBERS,
        peer_exclusions=("/accounts",),
    ),
    "prefect": App(
        base_path="/api",
        document_path="/api/openapi.json",
        # These need concat(), which SQLite 3.40 lacks.
        ignored_errors=("POST /events/filter", "POST /events/count-by/*"),
    ),
    "vampi": App(
        document_path="/openapi.json",
        login=Login("json", "/users/v1/login", "auth_token"),
        users=(User("admin", "pass1", admin=True), User("name1", "pass1"), User("name2", "pass2")),
        reset="GET /createdb",
    ),
    "django": App(
        start_page="/admin/",
        login=Login("form", "/admin/login/"),
        users=MEMBERS[::-1],
        peer_exclusions=("/admin/logout", "/admin/password_change", "/admin/auth/user/1/"),
    ),
    "dvwa": App(
        start_page="/index.php",
        login=Login("form", "/login.php"),
        users=(User("admin", "password", admin=True), User("gordonb", "abc123")),
        exclusions=("/setup.php", "/security.php"),
        peer_exclusions=("/logout.php", "/login.php"),
    ),
}
