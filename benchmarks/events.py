"""How many hard cases of events hold, and the time of `events()`.

python benchmarks/events.py [MODEL]

The expected events are model-labelled. Role names need `raysrl data fetch --frames-only`.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import raysrl
from raysrl import Event

Events = dict[str, Event]


def sign(event: Event) -> int:
    return ((event.factuality or 0) > 0) - ((event.factuality or 0) < 0)


CASES: dict[str, Callable[[Events], bool]] = {
    "The bridge was closed by the council on Monday.": lambda events: (
        [(e.predicate, e.agent, e.patient, e.time) for e in events.values()]
        == [("close", "the council", "The bridge", "on Monday")]
    ),
    "The insurer won't pay the claim.": lambda e: e["pay"].negated and e["pay"].modal == "will",
    "Nobody signed the contract.": lambda e: e["sign"].negated,
    "We no longer sell it.": lambda e: e["sell"].negated,
    "The clerk who forged the deed fled.": lambda e: e["forge"].agent == "The clerk",
    "Mr. Smith met Dr. Jones.": lambda e: (
        (e["meet"].agent_head, e["meet"].patient_head) == ("Mr. Smith", "Dr. Jones")
    ),
    "He denied stealing the van.": lambda e: e["steal"].under == "deny" and sign(e["steal"]) < 0,
    "She managed to open the safe.": lambda e: sign(e["open"]) > 0,
    "She failed to open the safe.": lambda e: sign(e["open"]) < 0,
    "The couple took a walk.": lambda e: list(e) == ["walk"] and e["walk"].agent == "The couple",
    "Paris is the capital of France.": lambda e: list(e) == ["be"],
    "The baker sold the loaf to a cyclist.": lambda e: "cyclist" in e["sell"].others["recipient"],
}


def microseconds_per_event(labeler: raysrl.Labeler) -> float:
    """The best of seven passes over the sample speeches."""
    paths = sorted(Path(__file__).parent.parent.glob("examples/speeches/*.txt"))
    documents = labeler([path.read_text("utf-8") for path in paths] * 50, proto_roles=False)
    times = []
    for _ in range(7):
        start = time.process_time()
        count = sum(len(document.events()) for document in documents)
        times.append((time.process_time() - start) / count)
    return min(times) * 1e6


def main() -> None:
    held = 0
    labeler = raysrl.load(*sys.argv[1:2])
    for document in labeler(list(CASES)):
        try:
            holds = CASES[document.text]({event.predicate: event for event in document.events()})
        except KeyError:
            holds = False
        held += holds
        print("holds" if holds else "FAILS", document.text)
    print(f"{held} of {len(CASES)} hold")
    print(f"{microseconds_per_event(labeler):.1f} microseconds of CPU time for each event")


if __name__ == "__main__":
    main()
