"""What the benchmarks share: options, servers, the tools' command lines and tables."""

import argparse
import contextlib
import http.client
import os
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# Each tool, and the usual name of its program.
TOOLS = {"shakedown": "shakedown", "schemathesis": "st", "wapiti": "wapiti"}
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


def add_shared_options(parser: argparse.ArgumentParser, tools: Sequence[str]) -> None:
    for tool in tools:
        parser.add_argument(f"--{tool}", default=TOOLS[tool], metavar="PATH", help="default: %(default)s")
    parser.add_argument("--tools", nargs="+", choices=tools, default=tools, help="default: all")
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


@contextlib.contextmanager
def listening(handler: type[socketserver.BaseRequestHandler]) -> Iterator[int]:
    """Serves each connection on a thread of its own. Gives the port."""

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

    with Server((HOST, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@dataclass(frozen=True)
class Usage:
    """What a tool's process took, by the kernel's count."""

    seconds: float
    cpu_seconds: float
    peak_mb: float


def run_tool(
    command: Sequence[str],
    folder: Path,
    seconds: int,
    tick: Callable[[int], None] | None = None,
    *,
    cut: bool = False,
) -> Usage:
    """Runs a tool to its end, or with `cut` for `seconds` at most. `tick` gets its id ten times a second."""
    log, began = folder / "tool.log", time.monotonic()
    with running(command, log, folder) as process:
        ended, was_cut = 0, False
        while not ended:
            overtime = time.monotonic() - began - seconds
            if overtime > GRACE_SECONDS:
                raise failure(f"{command[0]} ran {GRACE_SECONDS} s past its budget", log)
            if was_cut := cut and overtime > 0:
                os.kill(process.pid, signal.SIGKILL)
            time.sleep(0.1)
            if tick is not None:
                tick(process.pid)
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
        process.returncode = os.waitstatus_to_exitcode(status)
    # A tester exits with 1 when it has findings.
    if process.returncode not in (0, 1) and not was_cut:
        raise failure(f"{command[0]} exited with status {process.returncode}", log)
    return Usage(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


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
