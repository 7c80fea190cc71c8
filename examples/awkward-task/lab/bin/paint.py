"""Has a model write a window sign for each shop. It runs only from the folder above it."""

import argparse
import csv
import time
from pathlib import Path

from model_hub import get_client

flags = argparse.ArgumentParser()
flags.add_argument("-llm", default="the-lab-model")
flags.add_argument("-howmany", type=int)
args = flags.parse_args()

shops = Path("input/shops.txt").read_text(encoding="utf-8").splitlines()[: args.howmany]
painter = get_client(args.llm, max_tokens=48, temperature=0.8)
stamp = time.strftime("%d%b%y-%H%M%S")
target = Path("out", stamp, f"signs-{stamp}.csv")
target.parent.mkdir(parents=True, exist_ok=True)

with target.open("w", newline="", encoding="utf-8") as file:
    table = csv.writer(file)
    table.writerow(["Shop", "Brief", "Sign"])
    for shop in shops:
        brief = f"Write a sign of two short lines for the window of a {shop}."
        table.writerow([shop, brief, painter.generate(brief)])
        print("painted", shop)
