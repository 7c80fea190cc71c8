import json
import sys

from openai import OpenAI

row = json.load(sys.stdin)
client = OpenAI()  # teamtune sets OPENAI_BASE_URL and OPENAI_API_KEY
messages = [{"role": "system", "content": row["prompts"]["router"]}, {"role": "user", "content": row["input"]}]
print(client.chat.completions.create(model="any", messages=messages).choices[0].message.content)
