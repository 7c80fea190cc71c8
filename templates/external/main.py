"""Stands for your own evaluation. All that it needs of teamtune is model_hub."""

import argparse
import json
from pathlib import Path

from model_hub import get_client

THINGS = ["a candle", "an echo", "a map", "a shadow"]

flags = argparse.ArgumentParser()
flags.add_argument("step", choices=["write", "rate"])
flags.add_argument("model")
flags.add_argument("riddles", type=Path)
flags.add_argument("--first", type=int)
flags.add_argument("--into", type=Path)
args = flags.parse_args()

if args.step == "write":
    prompts = {thing: f"Write a riddle of two lines about {thing}." for thing in THINGS[: args.first]}
    texts = get_client(args.model, max_tokens=80).generate_batch(prompts.values())
    riddles = [{"thing": thing, "prompt": prompts[thing], "text": text} for thing, text in zip(prompts, texts)]
    args.riddles.write_text("".join(json.dumps(riddle) + "\n" for riddle in riddles))
else:
    riddles = [json.loads(line) for line in args.riddles.read_text().splitlines()]
    questions = [f"{riddle['text']}\n\nHow good is this riddle? Reply with one digit, from 1 to 5." for riddle in riddles]
    verdicts = get_client(args.model, max_tokens=16, temperature=0).generate_batch(questions)
    args.into.write_text(json.dumps({riddle["thing"]: verdict for riddle, verdict in zip(riddles, verdicts)}))
