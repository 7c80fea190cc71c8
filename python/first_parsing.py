"""Prints the number of the first of the files 0, 1, ... that parses as Python, if one does. It runs none."""

import _ast
import os

number = 0
while os.path.exists(str(number)):
    try:
        with open(str(number), "rb") as file:
            compile(file.read(), "program.py", "exec", _ast.PyCF_ONLY_AST)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        number += 1
    else:
        print(number)
        break
