name: signs
display_name: Shop signs
description: Two lines for a shop's window, judged for their pull.
folder: lab
adapter: adapter.sh
loader_parser: parser.py:parse
uses_judge: true
limit_supported: true
