"""Tests of the counting in the white-box benchmarks."""

import unittest

from ablation import LOCKS, Lock, Outcome, Trial, read_locks, row, share_instances
from harness import BenchError
from jacoco import by_file, read_lines
from white_box import read_rate


class CoverageTest(unittest.TestCase):
    def test_a_line_that_ran_in_part_is_covered(self) -> None:
        lines = read_lines(
            """<report><package name="a/b"><sourcefile name="C.java">
            <line nr="3" mi="0" ci="2"/><line nr="4" mi="5" ci="1"/><line nr="6" mi="2" ci="0"/>
            </sourcefile></package></report>"""
        )
        self.assertEqual((lines.total, lines.missed), (3, {("a/b/C.java", 6)}))

    def test_neighbouring_lines_are_joined_within_a_file(self) -> None:
        lines = [("B", 10), ("A", 9), ("A", 3), ("A", 7), ("A", 8)]
        self.assertEqual(by_file(lines), {"A": "3, 7-9", "B": "10"})


class SpeedTest(unittest.TestCase):
    def test_a_rate_counts_only_if_every_request_succeeded(self) -> None:
        self.assertEqual(read_rate("  9 requests in 1.00s\nRequests/sec:   8123.50\n"), 8123.5)
        with self.assertRaises(BenchError):
            read_rate("  Non-2xx or 3xx responses: 9\nRequests/sec:   8123.50\n")


class AblationTest(unittest.TestCase):
    def test_locks_are_chosen_by_name_or_heuristic(self) -> None:
        chosen = read_locks(LOCKS, ["dial", "strings"])
        self.assertEqual([lock.name for lock in chosen], ["dial", "watchword", "motto"])
        with self.assertRaises(BenchError):
            read_locks(LOCKS, ["dail"])

    def test_runs_that_leave_state_behind_get_instances_of_their_own(self) -> None:
        locks = [Lock("POST /a", "regex"), Lock("POST /s", "schedules"), Lock("POST /h", "halt")]
        trials = [Trial(lock, on, seed) for lock in locks for on in (True, False) for seed in (1, 2)]
        batches = [" ".join(trial.name for trial in batch) for batch in share_instances(trials, 1)]
        shared = "a-on-1 a-on-2 a-off-1 a-off-2 s-on-1 s-on-2"
        self.assertEqual(batches, [shared, "s-off-1 s-off-2", "h-on-1", "h-on-2", "h-off-1", "h-off-2"])

    def test_a_row_names_the_runs_that_went_the_wrong_way(self) -> None:
        lock = Lock("POST /a", "regex")
        runs = [(True, 1, True, 50), (True, 2, False, 50), (False, 1, True, 40), (False, 2, False, 30)]
        outcomes = [Outcome(Trial(lock, on, seed), opened, sent) for on, seed, opened, sent in runs]
        self.assertEqual(row(lock, outcomes)[2:], ["1 of 2", "1 of 2", 30, "a-on-2, a-off-1"])
