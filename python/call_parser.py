"""The process in which an external task's Python parser runs: a request on stdin, and the rows in a file."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import json
import sys
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

COLUMNS = ("sample_id", "metric", "prompt", "output", "eval_score")
LARGEST_EXACT_INTEGER = 2**53


def load(target: str, is_file: bool) -> ModuleType:
    if not is_file:
        return importlib.import_module(target)
    # As for a script, the modules beside it can be imported.
    sys.path.insert(1, str(Path(target).parent))
    loader = importlib.machinery.SourceFileLoader("task_parser", target)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader, origin=target))
    module.__file__ = target
    sys.modules[loader.name] = module
    loader.exec_module(module)
    return module


def trimmed(row: object) -> object:
    if not isinstance(row, Mapping):
        return repr(row)
    kept = {column: row.get(column) for column in COLUMNS}
    # JavaScript would round an id that is a hash, and two could become one.
    if isinstance(kept["sample_id"], int) and abs(kept["sample_id"]) >= LARGEST_EXACT_INTEGER:
        kept["sample_id"] = str(kept["sample_id"])
    return kept


def plain(value: Any) -> object:
    """NumPy's numbers and arrays have this method."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A row holds a {type(value).__name__}, which JSON cannot.")


def rows_for(request: dict[str, Any]) -> list[object]:
    # In the place of this script's own folder, whose modules are not the task's.
    sys.path[0] = request["root"]
    parser = getattr(load(request["target"], request["isFile"]), request["callable"], None)
    if not callable(parser):
        sys.exit(f"It has no function {request['callable']}.")
    if "documents" not in request:
        return []
    result = parser(
        *([(stem, json.loads(Path(path).read_bytes())) for stem, path in files] for files in request["documents"])
    )
    if not isinstance(result, Iterable):
        sys.exit("It returned no list of rows.")
    return [trimmed(row) for row in result]


def main() -> None:
    request = json.load(sys.stdin.buffer)
    try:
        Path(request["resultFile"]).write_text(json.dumps(rows_for(request), default=plain))
    except Exception as error:  # noqa: BLE001
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename != __file__ and not frame.filename.startswith("<")]
        sys.exit("".join(traceback.format_list(own) + traceback.format_exception_only(type(error), error)))


main()
