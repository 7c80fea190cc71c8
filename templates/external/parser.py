import re


def parse(inference, evaluation):
    """Each argument is a list of (file stem, content). `evaluation` is empty until something is scored."""
    verdicts = evaluation[0][1] if evaluation else {}
    for riddle in inference[0][1]:
        digit = re.fullmatch(r"\W*([1-5])\W*", verdicts.get(riddle["thing"]) or "")
        yield {
            "sample_id": riddle["thing"],
            "metric": "quality" if digit else None,
            "prompt": riddle["prompt"],
            "output": riddle["text"],
            # A verdict that cannot be read is no score, and not a low one.
            "eval_score": int(digit[1]) if digit else None,
        }
