"""The shared table, for Python. It asks the teamtune command beside it, so it needs Node."""

from __future__ import annotations

import importlib
import json
import os
import subprocess
import warnings
from pathlib import Path
from typing import Any

COLUMNS = ("run_id", "task", "model", "sample_id", "metric", "prompt", "output", "eval_score")
COMMAND = Path(__file__).resolve().parents[2] / "dist" / "cli" / "main.js"


class LoaderWarning(UserWarning):
    """A run gave no rows, or doubtful ones."""


def load_records(
    run_id: str | None = None,
    task: str | None = None,
    model: str | None = None,
    outputs_root: str | os.PathLike[str] | None = None,
    strict: bool = False,
) -> list[dict[str, Any]]:
    """The rows of one label, or of all. Under `strict`, what would be a warning raises ValueError."""
    switches = ["--format=jsonl", *(["--strict"] if strict else [])]
    printed = _table(switches, label=run_id, task=task, model=model, outputs=outputs_root)
    return [json.loads(line) for line in printed.splitlines()]


def load_outputs(*filters: Any, **named_filters: Any) -> Any:
    """The same as a pandas DataFrame."""
    pandas = importlib.import_module("pandas")
    return pandas.DataFrame(load_records(*filters, **named_filters), columns=list(COLUMNS))


def list_runs(outputs_root: str | os.PathLike[str] | None = None) -> list[str]:
    """The labels that the table holds."""
    return list(json.loads(_table(["--list-labels"], outputs=outputs_root))["labels"])


def _table(switches: list[str], **values: object) -> bytes:
    flags = [f"--{name}={value}" for name, value in values.items() if value is not None]
    node = os.environ.get("TEAMTUNE_NODE", "node")
    ended = subprocess.run([node, str(COMMAND), "table", *switches, *flags], capture_output=True, check=False)
    said = ended.stderr.decode().strip()
    if ended.returncode != 0:
        raise ValueError(said)
    if said:
        warnings.warn(said, LoaderWarning, stacklevel=3)
    return ended.stdout
