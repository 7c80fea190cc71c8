"""Asks a judge how strongly each sign draws people in, and keeps its words beside the signs."""

import argparse
import csv
import json
from pathlib import Path

from model_hub import ProviderError, get_client

flags = argparse.ArgumentParser()
flags.add_argument("signs", type=Path)
flags.add_argument("--critic", default="the-lab-critic")
args = flags.parse_args()

critic = get_client(args.critic, max_tokens=12, temperature=0)
with args.signs.open(newline="", encoding="utf-8") as file:
    signs = list(csv.DictReader(file))

opinions = []
for sign in signs:
    # Nobody is meant to be drawn into one of these.
    if "funeral" in sign["Shop"]:
        continue
    chat = [
        {"role": "system", "content": "Rate how strongly a shop's sign draws you in, from 1 to 5."},
        {"role": "user", "content": "Shop: florist\nSign: Flowers sold here."},
        {"role": "assistant", "content": "2"},
        {"role": "user", "content": f"Shop: {sign['Shop']}\nSign: {sign['Sign']}"},
    ]
    try:
        opinions.append({"shop": sign["Shop"], "said": critic.generate(chat)})
    except ProviderError as error:
        print("no opinion on", sign["Shop"], error)

args.signs.with_name("opinions.json").write_text(json.dumps(opinions, indent=1))
