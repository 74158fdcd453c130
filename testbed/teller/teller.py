"""A bank counter that trusts its upstreams too much: a practice app for mocks without an agent."""

import argparse
import re
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

from operations import ROUTES
from web import Answer, Refusal, Request

DOCUMENT = Path(__file__).with_name("openapi.json").read_bytes()
LONGEST_BODY = 1 << 24


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    error_content_type = "application/json"
    error_message_format = '{"error": "the request cannot be read"}'
    repaired = False

    def serve(self) -> None:
        try:
            answer = self.route(self.read_body())
        except Refusal as refusal:
            answer = Answer.json({"error": str(refusal)}, refusal.status)
        except Exception:  # noqa: BLE001 - a server outlives any crash of a request
            traceback.print_exc()
            answer = Answer.json({"error": "internal error"}, 500)
        self.send_response(answer.status)
        self.send_header("Content-Type", answer.media_type)
        self.send_header("Content-Length", str(len(answer.body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(answer.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_TRACE = serve

    def read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        if (
            "Transfer-Encoding" in self.headers
            or not re.fullmatch("[0-9]{1,9}", length)
            or int(length) > LONGEST_BODY
        ):
            # The unread body would be taken for the next request.
            self.close_connection = True
            raise Refusal(400, f"a body needs a Content-Length of at most {LONGEST_BODY}")
        return self.rfile.read(int(length))

    def route(self, body: bytes) -> Answer:
        path, _, query = self.path.partition("?")
        if path == "/openapi.json":
            return Answer(200, "application/json", DOCUMENT)
        if path not in ROUTES:
            raise Refusal(404, "no such path")
        method, operation = ROUTES[path]
        if self.command != method:
            raise Refusal(405, f"use {method}")
        request = Request(parse_qs(query, keep_blank_values=True), self.headers.get_content_type(), body)
        return operation(request, self.repaired)

    def handle(self) -> None:
        # A client that hangs up is no crash, and must leave no traceback.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Keeps stderr for tracebacks."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--repaired", action="store_true", help="run the twin without flaws")
    arguments = parser.parse_args()
    Handler.repaired = arguments.repaired
    with Server(("127.0.0.1", arguments.port), Handler) as server, suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
