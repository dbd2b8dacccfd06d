"""From a folder of text to a graph of who did what to whom, with only what the text asserts.

python event_graph.py FOLDER > events.dot; then, with Graphviz, dot -Tsvg events.dot > events.svg
"""

import sys
from collections import Counter
from pathlib import Path

import raysrl

# Pronouns are not resolved, so "they" in two sentences need not be one node.
PRONOUNS = {"he", "him", "she", "her", "it", "they", "them", "this", "that", "who", "what", "which"}


def quoted(text: str) -> str:
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'


texts = (path.read_text("utf-8-sig") for path in sorted(Path(sys.argv[1]).glob("*.txt")))
edges: Counter[tuple[str, str, str]] = Counter()
for document in raysrl.load().stream(texts, proto_roles=False):
    events = document.events()
    # The patient of "said" or "refused" is another event, and makes no node.
    parents = {event.parent for event in events if event.frame.kind == "verb"}
    for index, event in enumerate(events):
        agent, patient = (event.agent_head or "").lower(), (event.patient_head or "").lower()
        is_named = agent and patient and not {agent, patient} & PRONOUNS
        if event.status == "asserted" and is_named and index not in parents:
            edges[agent, event.predicate, patient] += 1

print("digraph {")
for (agent, predicate, patient), count in edges.most_common():
    print(f"  {quoted(agent)} -> {quoted(patient)} [label={quoted(predicate)}, weight={count}]")
print("}")
