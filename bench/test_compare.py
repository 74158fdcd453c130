"""Tests of how the peers' words and requests become figures."""

import http.server
import unittest
from typing import Any

from harness import listening, send
from relay import relaying
from score import first_sightings
from testers import Alarm, schemathesis_alarms, wapiti_alarms
from truth import Flaw

WAPITI_LOG = """\
[*] Launching module sql
---
Received a HTTP 500 error in http://127.0.0.1/a
Evil request:
    GET /a?q=%27 HTTP/1.1
---
---
SQL Injection in http://127.0.0.1/desks/7 via injection in the parameter q
Evil request:
    POST /desks/7 HTTP/1.1
    host: 127.0.0.1
---"""


class CompareTest(unittest.TestCase):
    def test_a_flaw_counts_once_from_the_first_alarm_of_its_kind_and_operation(self) -> None:
        alarms = wapiti_alarms(enumerate(WAPITI_LOG.splitlines()))
        alarms += [Alarm(("sql-injection",), "POST /desks/{id}", 30), Alarm(("hang",), "GET /b", 1, False)]
        flaws = [
            Flaw("desk", "sql-injection", "POST /desks/{number}"),
            Flaw("other kind", "sql-injection", "GET /a"),
            Flaw("other place", "server-error", "GET /a/{id}"),
        ]
        self.assertEqual(first_sightings(alarms, flaws), {"desk": 9})
        self.assertEqual(first_sightings(alarms[::3], []), {"server-error GET /a": 4})

    def test_a_failed_check_of_schemathesis_has_the_time_of_its_request(self) -> None:
        checks = [
            {"name": "not_a_server_error", "status": "failure"},
            {"name": "ignored_auth", "status": "success"},
            {"name": "status_code_conformance", "status": "failure"},
        ]
        recorder = {
            "cases": {"x": {"value": {"method": "GET", "path": "/a"}}},
            "checks": {"x": checks},
            "interactions": {"x": {"timestamp": 102}},
        }
        events: list[dict[str, Any]] = [
            {"EngineStarted": {}},
            {"ScenarioFinished": {"timestamp": 109, "recorder": recorder}},
        ]
        self.assertEqual(
            schemathesis_alarms(events, 100),
            [Alarm(("server-error",), "GET /a", 2), Alarm(("undocumented-status",), "GET /a", 2, False)],
        )

    def test_the_relay_passes_an_exchange_on_and_notes_it(self) -> None:
        class Echo(http.server.BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                self.wfile.write(b"HTTP/1.0 201 X\r\n\r\n" + body)

        body = "GET /inner HTTP/1.1\r\n" * 9000
        with listening(Echo) as port, relaying(port) as relay:
            self.assertEqual(send(relay.port, "POST", "/a?b", body=body), (201, body.encode()))
        self.assertEqual(
            [(own.method, own.target, own.status) for own in relay.exchanges], [("POST", "/a?b", 201)]
        )
