"""Give the starter two cooking verbs without training, and check it on a few gold sentences.

To train on such sentences too, see docs/adapting.md.
"""

import json
from pathlib import Path

import raysrl

KITCHEN = Path(__file__).parent / "kitchen"

golds = [json.loads(line) for line in (KITCHEN / "gold.jsonl").read_text().splitlines()]
tokens = [gold["tokens"] for gold in golds]
wanted = [gold["frames"][0] for gold in golds]
for title, frames in (("Without", []), ("With", [KITCHEN / "frames"])):
    sentences = raysrl.load(frames=frames).label_tokens(tokens, [[f["predicate"]] for f in wanted])
    found = [sentence.frames[0] for sentence in sentences]
    right = sum(frame.sense == gold["sense"] for frame, gold in zip(found, wanted, strict=True))
    print(f"{title} the frames, {right} of {len(golds)} senses are right")
for frame in found:
    print(frame.sense, [(each.definition, each.text) for each in frame.arguments])
