"""A sequential team as a CrewAI crew: one agent and one task for each stage."""

# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

import ssl
from functools import partial
from typing import Any

import httpx
from crewai import Agent, Crew, Process, Task
from crewai.llms.providers.openai.completion import OpenAICompletion
from crewai.tools import BaseTool
from pydantic import BaseModel, PrivateAttr
from worker import NO_TIMEOUT_SECONDS, Job, Seat, call_tool, serve

# The gateway speaks plain HTTP, and each new client would load every certificate of the machine.
HTTP = httpx.Client(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), limits=httpx.Limits(max_connections=None))


class CrewJob(Job):
    briefs: list[str]


class GatewayModel(OpenAICompletion):
    def _build_async_client(self) -> None:
        """A crew that is kicked off in a thread never uses it."""


class AnyArguments(BaseModel):
    """The gateway shows the model the task's own schema, and teamtune checks the arguments."""


class TaskTool(BaseTool):
    args_schema: type[BaseModel] = AnyArguments
    call: Any

    def _run(self, **arguments: Any) -> Any:
        return self.call(arguments)


class NoStorage:
    def reset(self) -> None: ...

    def update(self, *_: object) -> None: ...


class UnstoredCrew(Crew):
    """CrewAI would write every row's outputs to one SQLite file, which all rows in flight would share."""

    _task_output_handler: Any = PrivateAttr(default_factory=NoStorage)


def agent_of(job: Job, seat: Seat) -> Agent:
    model = GatewayModel(
        model=seat["name"],
        base_url=job["base_url"],
        api_key=job["api_key"],
        timeout=NO_TIMEOUT_SECONDS,
        max_retries=0,
        client_params={"http_client": HTTP},
    )
    tools = [
        TaskTool(name=tool["name"], description=tool["description"], call=partial(call_tool, job, seat, tool["name"]))
        for tool in seat["tools"]
    ]
    return Agent(
        role=seat["name"].replace("_", " "),
        goal="Do your part of the task well.",
        backstory=seat["system"],
        llm=model,
        tools=tools,
        max_iter=seat["max_calls"],
        allow_delegation=False,
        # A tool may give another result the second time, and a prompt that is too long is the prompts' failure.
        cache=False,
        respect_context_window=False,
    )


def play(job: CrewJob) -> list[str]:
    tasks: list[Task] = []
    for seat, brief in zip(job["seats"], job["briefs"], strict=True):
        expected = "The final answer, in the form that is asked for." if brief is job["briefs"][-1] else "Your report."
        tasks.append(Task(description=brief, expected_output=expected, agent=agent_of(job, seat), context=[*tasks]))
    crew = UnstoredCrew(agents=[task.agent for task in tasks], tasks=tasks, process=Process.sequential, tracing=False)
    return [output.raw for output in crew.kickoff().tasks_output]


serve(play)
