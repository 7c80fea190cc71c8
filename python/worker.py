"""What the frameworks' workers share: the lines to and from teamtune, and the way to the task's tools.

Standard input gives `{id, job}`, one to a line, and each job runs in a thread of its own. Standard output gives
`{id: 0}` once the worker is ready, then `{id, result}` or `{id, error}` for each job.
"""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import closing
from http.client import HTTPConnection
from typing import Any, TypedDict
from urllib.parse import quote, urlsplit

# teamtune has the limits that count, and a call may wait long for its place in the queue.
NO_TIMEOUT_SECONDS = 30 * 86_400


class ToolSpec(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]


class Seat(TypedDict):
    name: str
    job: str
    system: str
    tools: list[ToolSpec]
    max_calls: int


class Job(TypedDict):
    seats: list[Seat]
    base_url: str
    api_key: str


def call_tool(job: Job, seat: Seat, name: str, arguments: Mapping[str, Any]) -> str:
    """Has teamtune run one of the task's tools. If that fails, teamtune has already given the row up."""
    gateway = urlsplit(job["base_url"])
    path = f"{gateway.path}/tools/{quote(name)}?agent={quote(seat['name'])}"
    with closing(HTTPConnection(gateway.netloc)) as connection:
        connection.request("POST", path, json.dumps(arguments), {"Authorization": f"Bearer {job['api_key']}"})
        result: str = json.load(connection.getresponse())["result"]
    return result


def serve(play: Callable[[Any], object]) -> None:
    faulthandler.enable()
    # Frameworks print, and that must not mix with the lines.
    lines = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    lock = threading.Lock()

    def send(**line: object) -> None:
        with lock:
            lines.write(f"\n{json.dumps(line)}\n")

    def answer(id: int, job: Job) -> None:
        try:
            send(id=id, result=play(job))
        except (Exception, SystemExit):  # noqa: BLE001 (CrewAI exits when a prompt is too long)
            send(id=id, error=traceback.format_exc())

    jobs, sys.stdin = sys.stdin, open(os.devnull)  # noqa: SIM115 (a framework that asks a question gets no job)
    send(id=0)
    for line in jobs:
        threading.Thread(target=answer, kwargs=json.loads(line), daemon=True).start()
