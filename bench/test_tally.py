"""Tests of the counting, on which every published figure rests."""

import unittest

from harness import BenchError
from relay import Exchange
from tally import Operations, Tally, tally_exchanges, tally_shakedown


class TallyTest(unittest.TestCase):
    def test_a_request_counts_for_the_closest_operation_with_its_method(self) -> None:
        paths = {"/pets/{id}": ["get", "delete", "parameters"], "/pets/count": ["get"], "/pets/": ["post"]}
        exchanges = [
            ("GET", "/v1/pets/count?x=/", 200),
            ("DELETE", "/v1/pets/a%2Fb", 500),
            ("GET", "/v1/pets/7", 404),
            ("OPTIONS", "/v1/pets/7", 200),
            ("GET", "/v1/pets/", 200),
            ("POST", "/pets/", 500),
        ]
        tally = tally_exchanges((Exchange(0, *own) for own in exchanges), Operations({"paths": paths}, "/v1"))
        self.assertEqual(tally, Tally(6, {"GET /pets/count"}, {"DELETE /pets/{id}"}))

    def test_only_a_confirmed_5xx_of_a_complete_run_counts_for_shakedown(self) -> None:
        report = {
            "status": "complete",
            "requests": 9,
            "operations": [
                {"name": "GET /a", "statuses": {"204": 3, "500": 1}},
                {"name": "GET /b", "statuses": {"500": 5}},
            ],
            "findings": [
                {"check": "response-schema", "operation": "GET /a"},
                {"check": "server-error", "operation": "GET /b"},
            ],
        }
        self.assertEqual(tally_shakedown(report), Tally(9, {"GET /a"}, {"GET /b"}))
        with self.assertRaises(BenchError):
            tally_shakedown({**report, "status": "target-lost"})
