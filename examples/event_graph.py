"""From a folder of text to a graph of who did what to whom, with only what the text asserts.

python event_graph.py FOLDER > events.dot; then, with Graphviz, dot -Tsvg events.dot > events.svg
"""

import sys
from collections import Counter
from pathlib import Path

import raysrl

# Where one of these is left unresolved, it need not be the same node in two sentences.
PRONOUNS = {"he", "him", "she", "her", "it", "they", "them", "this", "that", "who", "what", "which"}


def quoted(text: str) -> str:
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'


texts = (path.read_text("utf-8-sig") for path in sorted(Path(sys.argv[1]).glob("*.txt")))
edges: Counter[tuple[str, str, str]] = Counter()
for document in raysrl.load().stream(texts, proto_roles=False):
    # Only asserted triples come by default. A clause, such as what someone said, has no name.
    for triple in document.triples():
        source, target = (triple.subject_name or "").lower(), (triple.object_name or "").lower()
        if source and target and not {source, target} & PRONOUNS:
            edges[source, triple.relation.lower(), target] += 1

print("digraph {")
for (source, relation, target), count in edges.most_common():
    print(f"  {quoted(source)} -> {quoted(target)} [label={quoted(relation)}, weight={count}]")
print("}")
