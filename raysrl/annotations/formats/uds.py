"""Raw proto-role and factuality ratings from Universal Decompositional Semantics."""

import io
import json
import zipfile
from statistics import fmean

from raysrl.core.annotation import RatedPair

# Asked of modifiers under another protocol, never together with the other fourteen.
_MODIFIER_PROPERTIES = {"location", "manner", "purpose", "time"}


def read_rated_pairs(ratings_zip: bytes, ud_ids_json: bytes) -> dict[str, list[RatedPair]]:
    """Each UD sentence id's pairs, with the raters averaged and "not applicable" read as 1."""
    ud_ids = json.loads(ud_ids_json)
    graphs = json.loads(zipfile.ZipFile(io.BytesIO(ratings_zip)).read("protoroles.json"))["data"]
    pairs: dict[str, list[RatedPair]] = {}
    for graph, edges in graphs.items():
        for edge, annotation in edges.items():
            ratings = {
                name: fmean(
                    value + 1 if answers["confidence"][rater] else 1
                    for rater, value in answers["value"].items()
                )
                for name, answers in annotation["protoroles"].items()
                if name not in _MODIFIER_PROPERTIES
            }
            if ratings:
                predicate, head = (int(node.rpartition("-")[2]) - 1 for node in edge.split("%%"))
                sentence_id = ud_ids[graph]["sentence_id"]
                pairs.setdefault(sentence_id, []).append(RatedPair(predicate, head, ratings))
    return pairs


def read_factuality(ratings_zip: bytes, ud_ids_json: bytes) -> dict[str, dict[int, float]]:
    """Each UD sentence id's rated words, with the raters' mean confidence that it happened.

    That runs from -1, where all are sure that it did not, to 1.
    """
    ud_ids = json.loads(ud_ids_json)
    graphs = json.loads(zipfile.ZipFile(io.BytesIO(ratings_zip)).read("factuality.json"))["data"]
    scores: dict[str, dict[int, float]] = {}
    for graph, nodes in graphs.items():
        by_word = scores.setdefault(ud_ids[graph]["sentence_id"], {})
        for node, annotation in nodes.items():
            answers = annotation["factuality"]["factual"]
            by_word[int(node.rpartition("-")[2]) - 1] = fmean(
                (2 * happened - 1) * answers["confidence"][rater] / 4
                for rater, happened in answers["value"].items()
            )
    return scores
