"""Sends one request exactly as written: no redirect, retry, proxy or re-encoding."""

import base64
import os
import socket
import time
from typing import Any, cast
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPHeaderDict
from urllib3.exceptions import HTTPError, MaxRetryError, ReadTimeoutError, SSLError

from .answer import Answer
from .values import SetupError, secret

MAX_BODY_BYTES = 4 << 20


class _ExactAdapter(HTTPAdapter):
    """Keeps urllib3 from normalizing the escapes in a path and query."""

    def __init__(self, target: str) -> None:
        super().__init__()
        self.target = target

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        usual = pool.ConnectionCls

        def putrequest(connection: Any, method: str, _: str, **flags: bool) -> None:
            usual.putrequest(connection, method, self.target, **flags)

        pool.ConnectionCls = type("Exact", (usual,), {"putrequest": putrequest})
        return pool


def _certificate(channel: str) -> str | None:
    if channel == "expired-certificate":
        return secret("EXPIRED_CERTIFICATE")
    return None if channel else os.environ.get("CLIENT_CERTIFICATE") or None


def exchange(
    method: str,
    url: str,
    headers: list[tuple[str, str]],
    body: bytes | None,
    limit: float,
    channel: str = "",
) -> Answer:
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc}"
    target = url[len(origin) :] or "/"
    if channel == "plain":
        origin = secret("PLAIN_URL").rstrip("/")
    # The query may hold a token.
    answer = Answer(f"{method} {parts.path[:100]}")
    request = requests.Request(method, origin, data=body).prepare()
    request.method = method
    # Unlike the usual dictionary, this one lets a header repeat.
    framing = [(name, str(value)) for name, value in request.headers.items()]
    request.headers = cast(Any, HTTPHeaderDict(framing + headers))
    start = time.monotonic()
    adapter = _ExactAdapter(target)
    trusted = os.environ.get("CA_CERTIFICATE") or os.environ.get("REQUESTS_CA_BUNDLE")
    try:
        with adapter.send(
            request,
            stream=True,
            timeout=limit,
            verify=trusted or True,
            cert=_certificate(channel),
        ) as response:
            answer.status = response.status_code
            answer.headers = list(response.raw.headers.items())
            _read_body(response.raw, answer, start + limit)
    except (requests.RequestException, HTTPError) as error:
        if error.args and isinstance(error.args[0], MaxRetryError):
            reason = error.args[0].reason
            if not (channel.endswith("certificate") and isinstance(reason, SSLError)):
                raise SetupError(
                    f"cannot reach {origin}; check BASE_URL: {reason}"
                ) from None
        return Answer(answer.request, problem=ascii(error))
    finally:
        adapter.close()
    answer.milliseconds = int((time.monotonic() - start) * 1000)
    return answer


def offer_weak_ciphers(hello: str) -> Answer:
    """Sends this first record of a TLS handshake. The body is the start of the reply."""
    url = urlsplit(os.environ["BASE_URL"])
    answer = Answer("a handshake", problem="it carries no request")
    try:
        with socket.create_connection((url.hostname, url.port or 443), 30) as server:
            server.sendall(base64.b64decode(hello))
            answer.body = server.makefile("rb").read(6)
    except ConnectionResetError:
        pass
    except OSError as error:
        raise SetupError(f"cannot reach the app; check BASE_URL: {error}") from None
    return answer


def _read_body(stream: Any, answer: Answer, deadline: float) -> None:
    """An endless body is cut short."""
    answer.truncated = True
    try:
        while len(answer.body) < MAX_BODY_BYTES and time.monotonic() < deadline:
            chunk = stream.read1(1 << 16, decode_content=True)
            if not chunk:
                answer.truncated = False
                return
            answer.body += chunk
    except ReadTimeoutError:
        return
