from __future__ import annotations

import json
import os
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit


class ProviderError(RuntimeError):
    """A call failed. A failure never comes back as text."""


def address() -> tuple[str, str]:
    """The gateway's URL, and the token that holds for this run."""
    if not os.environ.get("TEAMTUNE_GATEWAY_URL"):
        raise ProviderError("Models can be called only while teamtune run runs the task's adapter.")
    return os.environ["TEAMTUNE_GATEWAY_URL"], os.environ["TEAMTUNE_GATEWAY_KEY"]


def exchange(path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    """It has no time limit and no retries, since teamtune's client has both."""
    url, token = address()
    parts = urlsplit(url)
    try:
        with closing(HTTPConnection(parts.netloc)) as connection:
            connection.request(
                "GET" if body is None else "POST",
                parts.path + path,
                None if body is None else json.dumps(body),
                {"Authorization": f"Bearer {token}"},
            )
            reply: dict[str, Any] = json.load(connection.getresponse())
    except (OSError, HTTPException) as cause:
        raise ProviderError(f"teamtune's gateway did not answer: {cause}") from cause
    if "error" in reply:
        raise ProviderError(reply["error"]["message"])
    return reply
