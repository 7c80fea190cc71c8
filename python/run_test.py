"""Runs program.py on one test. It never sees the expected value.

With no arguments the program is a script. With `<function> <form>` it is a module, standard input holds the
arguments, and the result goes to standard output as JSON. The form is `lines` (one JSON value on each) or
`list` (one value, perhaps inside a string).
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load(name: str) -> dict[str, Any]:
    module = sys.modules[name] = type(sys)(name)
    # Two files, so that the program keeps its line numbers and may open with `from __future__`.
    for path in ("prelude.py", "program.py"):
        module.__file__ = path
        with open(path, "rb") as file:
            source = file.read()
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))  # noqa: S102
    return vars(module)


def read_arguments(form: str) -> list[Any]:
    import ast
    import json

    text = sys.stdin.read()
    if form == "lines":
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    value = json.loads(text)
    for parse in (json.loads, ast.literal_eval) if isinstance(value, str) else ():
        try:
            value = parse(value)
            break
        except (ValueError, SyntaxError, TypeError):
            pass
    return value if isinstance(value, list) else [value]


def from_numpy(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"the result holds a {type(value).__name__}, which is no JSON value")


def call(function: str, form: str) -> None:
    from json import dumps

    arguments = read_arguments(form)
    with open(os.dup(1), "w") as result:
        # What the program prints is no part of its result.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        names = load("solution")
        if "Solution" in names:
            target = getattr(names["Solution"](), function)
        elif function in names:
            target = names[function]
        else:
            sys.exit(f"The program defines neither a class Solution nor a function {function}.")
        result.write(dumps(target(*arguments), default=from_numpy))


if len(sys.argv) > 1:
    call(*sys.argv[1:])
else:
    load("__main__")
