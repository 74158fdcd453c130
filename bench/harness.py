"""What the benchmarks share: options, servers, the tools' command lines and tables."""

import argparse
import contextlib
import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

TOOLS = ("shakedown", "schemathesis")
HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 10
# How long a tool may outlast its budget before it counts as stuck.
GRACE_SECONDS = 180


class BenchError(Exception):
    """A measurement could not be made."""


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    for tool, default in zip(TOOLS, ("shakedown", "st"), strict=True):
        parser.add_argument(f"--{tool}", default=default, metavar="PATH", help="default: %(default)s")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS, help="default: both")
    parser.add_argument("--seconds", type=positive, default=60, help="for each run; default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep reports and logs in a new folder here")


def program(name: str, option: str) -> str:
    """The absolute path of a program, since each tool runs in a folder of its own."""
    found = shutil.which(name)
    if found is None:
        raise BenchError(f"cannot run {name}; give its path with --{option}")
    return str(Path(found).absolute())


def chosen_tools(options: argparse.Namespace) -> dict[str, str]:
    return {tool: program(getattr(options, tool), tool) for tool in options.tools}


def shakedown_command(path: str, seconds: int, seed: int, *more: str) -> list[str]:
    """It writes to `out` in its working folder."""
    return [path, "fuzz", *more, "--budget", f"{seconds}s", "--seed", str(seed), "--out", "out"]


def schemathesis_command(path: str, seconds: int, seed: int, *more: str) -> list[str]:
    checks = ["--checks", "all", "--continue-on-failure", "--no-color"]
    return [path, "run", *more, "--max-time", str(seconds), "--seed", str(seed), *checks]


@contextlib.contextmanager
def workspace(keep: Path | None, name: str) -> Iterator[Path]:
    if keep is None:
        with tempfile.TemporaryDirectory(prefix=f"{name}-") as folder:
            yield Path(folder)
    else:
        keep.mkdir(parents=True, exist_ok=True)
        kept = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=keep)).absolute()
        say(f"keeping outputs in {kept}")
        yield kept


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def send(
    port: int, method: str, path: str, headers: Mapping[str, str] | None = None, body: str | None = None
) -> tuple[int, bytes]:
    """One request to loopback, with no proxy and no redirects. The status is 0 if nothing answers."""
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=60)) as connection:
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException):
            return 0, b""


def failure(what: str, log: Path) -> BenchError:
    tail = "\n".join(log.read_text(errors="replace").splitlines()[-20:])
    return BenchError(f"{what}; its output ends:\n{tail}")


@contextlib.contextmanager
def running(command: Sequence[str], log: Path, cwd: Path | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a command in a process group of its own, and ends that group on the way out."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield process
    finally:
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(STOP_SECONDS)


@contextlib.contextmanager
def serving(command: Sequence[str], log: Path, port: int, ready_path: str) -> Iterator[None]:
    """Starts a server, and waits until `ready_path` answers 200."""
    with running(command, log) as process:
        deadline = time.monotonic() + START_SECONDS
        while send(port, "GET", ready_path)[0] != 200:
            if process.poll() is not None or time.monotonic() > deadline:
                raise failure(f"{command[0]} did not come to serve {ready_path} on port {port}", log)
            time.sleep(0.2)
        yield


def run_tool(
    command: Sequence[str], folder: Path, seconds: int, tick: Callable[[], None] | None = None
) -> int:
    """Runs a tool to its end, calling `tick` ten times a second. Gives its peak resident memory in KiB."""
    log = folder / "tool.log"
    with running(command, log, folder) as process:
        deadline = time.monotonic() + seconds + GRACE_SECONDS
        ended = 0
        while not ended:
            if time.monotonic() > deadline:
                raise failure(f"{command[0]} ran {GRACE_SECONDS} s past its budget", log)
            time.sleep(0.1)
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if tick is not None:
                tick()
        process.returncode = os.waitstatus_to_exitcode(status)
    # Both testers exit with 1 when they have findings.
    if process.returncode not in (0, 1):
        raise failure(f"{command[0]} exited with status {process.returncode}", log)
    return usage.ru_maxrss


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def run_main(main: Callable[[], None]) -> None:
    # SIGTERM must unwind like Ctrl-C, or the servers would outlive the benchmark.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
