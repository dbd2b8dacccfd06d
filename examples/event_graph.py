"""From a folder of text to a graph of who did what to whom, without what did not happen.

python event_graph.py FOLDER > events.dot; then, with Graphviz, dot -Tsvg events.dot > events.svg
"""

import sys
from collections import Counter
from pathlib import Path

import raysrl

# Pronouns are not resolved, so "they" in two sentences need not be one node.
PRONOUNS = {"he", "him", "she", "her", "it", "they", "them", "this", "that", "who", "what", "which"}


def happened(event: raysrl.Event) -> bool:
    """Nouns, adjectives and "be" have no rating: trust those only where they stand alone."""
    is_asserted = event.under is None if event.factuality is None else event.factuality > 0
    return is_asserted and not event.negated and event.modal is None


def quoted(text: str) -> str:
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'


texts = (path.read_text("utf-8-sig") for path in sorted(Path(sys.argv[1]).glob("*.txt")))
edges: Counter[tuple[str, str, str]] = Counter()
for document in raysrl.load().stream(texts, proto_roles=False):
    events = document.events()
    # The patient of "said" or "refused" is another event, and makes no node.
    holders = {(each.sentence_index, each.under) for each in events if each.frame.kind == "verb"}
    for event in filter(happened, events):
        agent, patient = (event.agent_head or "").lower(), (event.patient_head or "").lower()
        is_named = agent and patient and not {agent, patient} & PRONOUNS
        if is_named and (event.sentence_index, event.predicate) not in holders:
            edges[agent, event.predicate, patient] += 1

print("digraph {")
for (agent, predicate, patient), count in edges.most_common():
    print(f"  {quoted(agent)} -> {quoted(patient)} [label={quoted(predicate)}, weight={count}]")
print("}")
