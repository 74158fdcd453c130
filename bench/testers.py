"""Runs each tool on one instance of an app, and reads what it reported and when."""

import json
import re
import socketserver
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
from apps import App
from harness import HOST, Usage, listening
from parallel import stop_if_asked
from relay import Relay, relaying
from tally import Operations, Tally, read_report, tally_exchanges, tally_shakedown

# The first seconds of a run, for which the operations that were reached are counted apart.
EARLY = 10

# For each check of a peer, Shakedown's checks whose planted flaws it gets the credit for.
SCHEMATHESIS_CHECKS = {
    "not_a_server_error": ("server-error",),
    "ignored_auth": ("missing-authentication",),
    "use_after_free": ("deleted-resource",),
    "no answer": ("hang", "dropped-connection"),
}
SCHEMATHESIS_CONTRACT_CHECKS = {
    "response_schema_conformance": ("response-schema",),
    "status_code_conformance": ("undocumented-status",),
    "content_type_conformance": ("undocumented-media-type",),
    "negative_data_rejection": ("invalid-input-accepted",),
}
WAPITI_MODULES = {
    "backup": ("exposed-file",),
    "crlf": ("header-injection",),
    "csrf": ("cross-site-request-forgery",),
    "exec": ("command-injection", "code-injection", "template-injection"),
    "file": ("path-traversal",),
    "ldap": ("ldap-injection",),
    "permanentxss": ("script-injection",),
    "redirect": ("open-redirect",),
    "sql": ("sql-injection", "xpath-injection"),
    "ssrf": ("request-forgery",),
    "timesql": ("sql-injection",),
    "upload": ("unsafe-upload",),
    "xss": ("script-injection",),
    "xxe": ("xml-entities",),
}


@dataclass(frozen=True)
class Alarm:
    """Something that a tool reported."""

    checks: tuple[str, ...]
    # An operation's name, or a request's method and path.
    operation: str
    seconds: float
    # A crash or a security flaw, and not only a breach of the document or a piece of advice.
    serious: bool = True


@dataclass(frozen=True)
class Outcome:
    tally: Tally
    reached_early: int
    alarms: list[Alarm]
    usage: Usage


@dataclass(frozen=True)
class Run:
    app: App
    program: str
    seconds: int
    seed: int
    port: int
    folder: Path
    operations: Operations

    def authorization(self) -> list[str]:
        value = self.app.authorization(self.port, self.app.users[0]) if self.app.users else None
        return ["--header", f"Authorization: {value}"] if value else []

    def relayed(self, relay: Relay, began: float, alarms: list[Alarm], usage: Usage) -> Outcome:
        early = tally_exchanges((own for own in relay.exchanges if own.at < began + EARLY), self.operations)
        return Outcome(tally_exchanges(relay.exchanges, self.operations), len(early.reached), alarms, usage)


def shakedown(run: Run) -> Outcome:
    (run.folder / "shakedown.toml").write_text(run.app.shakedown_config(run.port))
    command = [run.program, "scan", "--budget", f"{run.seconds}s", "--seed", str(run.seed), "--out", "out"]
    began, stored = time.monotonic(), dict[str, float]()

    def look(_: int) -> None:
        stop_if_asked()
        for file in (run.folder / "out").glob("findings/*.json"):
            stored.setdefault(file.stem, time.monotonic() - began)

    usage = harness.run_tool(command, run.folder, run.seconds, look)
    report = read_report(run.folder / "out" / "report.json")
    # The report's clock starts later than the process's.
    early = [own for own in report["timeline"] if own["seconds"] + usage.seconds - report["seconds"] < EARLY]
    alarms = [
        Alarm(
            (own["check"],),
            own["operation"],
            stored.get(own["id"], usage.seconds),
            own["severity"] in ("critical", "high", "medium"),
        )
        for own in report["findings"]
    ]
    return Outcome(tally_shakedown(report), early[-1]["succeeded"] if early else 0, alarms, usage)


def schemathesis_alarms(events: Iterable[dict[str, Any]], began: float) -> list[Alarm]:
    """From its NDJSON log. `began` is by the wall clock."""
    known, alarms = SCHEMATHESIS_CHECKS | SCHEMATHESIS_CONTRACT_CHECKS, []
    for event in events:
        failures = []
        if (error := event.get("NonFatalError")) and error.get("related_to_operation"):
            failures.append(("no answer", error["label"], error["timestamp"]))
        recorder = event.get("ScenarioFinished", {}).get("recorder", {})
        for case, checks in recorder.get("checks", {}).items():
            sent = recorder["cases"][case]["value"]
            at = recorder["interactions"].get(case, event["ScenarioFinished"])["timestamp"]
            failed = (own["name"] for own in checks if own["status"] == "failure")
            failures += [(name, f"{sent['method']} {sent['path']}", at) for name in failed]
        alarms += [
            Alarm(known[name], operation, at - began, name in SCHEMATHESIS_CHECKS)
            for name, operation, at in failures
            if name in known
        ]
    return alarms


def schemathesis(run: Run) -> Outcome:
    app = run.app
    with relaying(run.port) as relay:
        more = [app.document_url(run.port), "--url", app.url(relay.port), *run.authorization()]
        more += ["--report-ndjson-path", "events.ndjson"]
        more += [word for path in app.peer_exclusions for word in ("--exclude-path-regex", f"^{path}")]
        command = harness.schemathesis_command(run.program, run.seconds, run.seed, *more)
        began, on_the_wall = time.monotonic(), time.time()
        usage = harness.run_tool(command, run.folder, run.seconds, lambda _: stop_if_asked())
    with (run.folder / "events.ndjson").open("rb") as log:
        return run.relayed(relay, began, schemathesis_alarms(map(json.loads, log), on_the_wall), usage)


def wapiti_alarms(lines: Iterable[tuple[float, str]]) -> list[Alarm]:
    """From the lines that it printed, each with its time. A finding's request follows its title."""
    alarms, module, title, last = [], "", "", ""
    for seconds, line in lines:
        if launch := re.match(r"\[\*\] Launching module (\w+)", line):
            module = launch[1]
        title = line if last == "---" else title
        request = re.match(r"\s+([A-Z]+ /[^?\s]*)\S* HTTP/1", line)
        if request and module in WAPITI_MODULES:
            checks = WAPITI_MODULES[module]
            if "500 error" in title or title.startswith("Timeout"):
                checks = ("server-error",) if "500 error" in title else ("hang",)
            alarms.append(Alarm(checks, request[1], seconds))
        last = line
    return alarms


class NoCallbacks(socketserver.StreamRequestHandler):
    """Stands in for Wapiti's public endpoint."""

    def handle(self) -> None:
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{}")


def wapiti(run: Run) -> Outcome:
    app, lines = run.app, list[tuple[float, str]]()
    with relaying(run.port) as relay, listening(NoCallbacks) as endpoint:
        url = app.url(relay.port)
        command = ["env", "PYTHONUNBUFFERED=1", run.program, "-u", url + app.start_page, "--scope", "domain"]
        command += ["--no-bugreport", "--endpoint", f"http://{HOST}:{endpoint}/", "-o", "report"]
        # An API that takes a token in a header needs no defence against forged requests.
        modules = [own for own in WAPITI_MODULES if own != "csrf" or not app.document_path]
        command += ["--store-session", ".", "--store-config", ".", "-m", ",".join(modules)]
        # It has no budget for the whole, and without these its first modules would take it all.
        command += ["--max-scan-time", str(run.seconds / 4), "--max-attack-time", str(run.seconds // 10 or 1)]
        command += [word for path in app.exclusions + app.peer_exclusions for word in ("-x", f"{url}{path}*")]
        if app.document_path:
            # It goes by the file's extension, and by the address inside.
            document = json.loads(harness.send(run.port, "GET", app.document_path)[1])
            old = {"host": f"{HOST}:{relay.port}", "schemes": ["http"]}
            document |= old if "swagger" in document else {"servers": [{"url": url}]}
            (run.folder / "api.json").write_text(json.dumps(document))
            command += ["--swagger", "api.json", *run.authorization()]
        elif app.login:
            user = ["--form-user", app.users[0].name, "--form-password", app.users[0].password]
            command += ["--form-url", url + app.login.path, *user]
        began = time.monotonic()

        def look(_: int) -> None:
            stop_if_asked()
            printed = (run.folder / "tool.log").read_text(errors="replace").split("\n")[:-1]
            lines.extend([(time.monotonic() - began, line) for line in printed[len(lines) :]])

        usage = harness.run_tool(command, run.folder, run.seconds, look, cut=True)
    if any(line.startswith("Traceback") for _, line in lines):
        harness.say(f"Wapiti met an error of its own in {run.folder.name}; use --keep and see tool.log")
    return run.relayed(relay, began, wapiti_alarms(lines), usage)


TESTERS = {"shakedown": shakedown, "schemathesis": schemathesis, "wapiti": wapiti}
