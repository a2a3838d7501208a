"""How often the words before a pass are misread.

    python benchmarks/signatures.py

A model wrote and labelled model-labelled-votes.jsonl; they are not real votes. The patterns were fitted to the set
`tuned`. Whoever fits them to `unseen` too must write a new set in its place.
"""

import json
from collections import Counter
from pathlib import Path

from meeting_formats.signature import doubt

if __name__ == "__main__":
    votes = map(json.loads, Path(__file__).with_name("model-labelled-votes.jsonl").read_bytes().splitlines())
    counts = Counter((vote["set"], vote["signs"], not doubt(vote["text"])) for vote in votes)
    for name in "tuned", "unseen":
        for signs, fault in (False, "refusals and conditions taken as signatures"), (True, "signatures doubted"):
            wrong, right = counts[name, signs, not signs], counts[name, signs, signs]
            print(f"{name}: {wrong} of {wrong + right} {fault}")
