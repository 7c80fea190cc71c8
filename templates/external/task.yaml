name: TASK_NAME
display_name: Riddles
folder: tasks/TASK_NAME
adapter: registry/adapters/TASK_NAME.sh
loader_parser: tasks/TASK_NAME/parser.py:parse
uses_judge: true
limit_supported: true
