import re


def parse(inference, evaluation):
    """The files hold no ids, so the shop joins a sign to its verdict."""
    verdicts = {opinion["shop"]: opinion["said"] for _, opinions in evaluation for opinion in opinions}
    for _, signs in inference:
        for sign in signs:
            # The judge may repeat the scale, which is no verdict.
            marks = re.findall(r"\d+", re.sub(r"1 (to|-) 5|(out of |/)5", "", verdicts.get(sign["Shop"]) or ""))
            is_scored = len(marks) == 1 and 1 <= int(marks[0]) <= 5
            yield {
                "sample_id": sign["Shop"],
                "metric": "pull" if is_scored else None,
                "prompt": sign["Brief"],
                "output": sign["Sign"],
                "eval_score": int(marks[0]) if is_scored else None,
            }
