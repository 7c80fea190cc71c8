"""A centralized team as an AutoGen group chat. The first seat is the manager's."""

# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

import asyncio
import re
import ssl
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import FunctionalTermination
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_agentchat.teams import SelectorGroupChat
from autogen_core.tools import BaseTool
from autogen_ext.models.openai import OpenAIChatCompletionClient
from openai import DefaultAsyncHttpxClient
from pydantic import BaseModel
from worker import NO_TIMEOUT_SECONDS, Job, Seat, ToolSpec, call_tool, serve

SELECTOR = "(selector)"
CLOSING_REQUEST = "The team has no more turns. Give the final answer now, from what you have."
ABILITIES = {"function_calling": True, "vision": False, "json_output": False, "structured_output": False}
# The gateway speaks plain HTTP, and each new client would load every certificate of the machine.
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class ChatJob(Job):
    task: str
    stop_mark: str
    most_messages: int


class TaskTool(BaseTool):
    def __init__(self, job: Job, seat: Seat, spec: ToolSpec) -> None:
        super().__init__(BaseModel, str, spec["name"], spec["description"])
        self.job, self.seat, self.spec = job, seat, spec

    @property
    def schema(self) -> ToolSpec:
        return self.spec

    async def run(self, args: Mapping[str, Any], cancellation_token: object) -> str:
        return await asyncio.to_thread(call_tool, self.job, self.seat, self.name, args)

    async def run_json(self, args: Mapping[str, Any], cancellation_token: object, call_id: str | None = None) -> str:
        """teamtune checks the arguments."""
        return await self.run(args, cancellation_token)


async def chat(job: ChatJob, http: Any) -> dict[str, object]:
    def model(caller: str) -> OpenAIChatCompletionClient:
        return OpenAIChatCompletionClient(
            model=caller,
            base_url=job["base_url"],
            api_key=job["api_key"],
            timeout=NO_TIMEOUT_SECONDS,
            max_retries=0,
            http_client=http,
            model_info={**ABILITIES, "family": "unknown"},
        )

    # An agent's name must be an identifier.
    seats = {seat["name"].replace("-", "_"): seat for seat in job["seats"]}
    manager, *workers = (
        AssistantAgent(
            name,
            model(seat["name"]),
            description=seat["job"],
            system_message=seat["system"],
            tools=[TaskTool(job, seat, spec) for spec in seat["tools"]],
            max_tool_iterations=seat["max_calls"],
            reflect_on_tool_use=True,
        )
        for name, seat in seats.items()
    )
    spoken = 0

    def is_final(message: Any) -> bool:
        return re.search(job["stop_mark"], message.to_text(), re.MULTILINE) is not None

    # Only the manager ends the chat, so that it always has the last word.
    def is_over(news: Sequence[Any]) -> bool:
        nonlocal spoken
        spoken += sum(isinstance(message, BaseChatMessage) for message in news)
        return news[-1].source == manager.name and (is_final(news[-1]) or spoken >= job["most_messages"])

    def next_speaker(thread: Sequence[Any]) -> str | None:
        return None if thread[-1].source == manager.name else str(manager.name)

    team = manager
    if workers:
        team = SelectorGroupChat(
            [manager, *workers],
            model(SELECTOR),
            selector_func=next_speaker,
            allow_repeated_speaker=True,
            termination_condition=FunctionalTermination(is_over),
        )
    messages = (await team.run(task=job["task"], output_task_messages=False)).messages
    ran_out = bool(workers) and not is_final(messages[-1])
    if ran_out:
        messages += (await manager.run(task=CLOSING_REQUEST, output_task_messages=False)).messages
    texts = [message for message in messages if isinstance(message, TextMessage)]
    return {"said": [{"agent": seats[text.source]["name"], "text": text.content} for text in texts], "ran_out": ran_out}


async def play(job: ChatJob) -> dict[str, object]:
    async with DefaultAsyncHttpxClient(verify=NO_CERTIFICATES) as http:
        return await chat(job, http)


warnings.simplefilter("ignore")
serve(lambda job: asyncio.run(play(job)))
