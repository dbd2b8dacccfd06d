"""From counts to every layer's scores, and to one number per layer."""

from typing import Any

from raysrl.annotations.metrics.calibration import calibration_scores
from raysrl.annotations.metrics.counts import Counts
from raysrl.annotations.metrics.frames import frame_scores
from raysrl.annotations.metrics.official import conll09_scores
from raysrl.annotations.metrics.proto_roles import proto_role_scores
from raysrl.annotations.metrics.references import reference_scores
from raysrl.annotations.metrics.subsets import subset_scores
from raysrl.annotations.metrics.syntax import syntax_scores
from raysrl.annotations.metrics.tags import shares, tag_scores

MEASURES = {
    "predicate_f1": "Predicate F1",
    "sense_accuracy": "Sense accuracy",
    "span_f1": "Span F1",
    "core_span_f1": "Span F1 of numbered roles",
    "head_f1": "Head F1",
    "proto_role_f1": "Proto-role micro F1",
    "proto_role_pearson": "Proto-role mean Pearson",
    "factuality_pearson": "Factuality Pearson",
    "syntax_las": "Parse LAS",
    "reference_f1": "Reference F1",
}


def scores_of(counts: Counts, rating_threshold: float) -> dict[str, Any]:
    """Scores in percent, but for Pearson's r. A layer that the gold lacks is None."""
    return {
        "sentences": counts["sentences", "gold"],
        **frame_scores(counts),
        "conll09": conll09_scores(counts) if counts["heads", "gold"] else None,
        "proto_roles": proto_role_scores(counts, rating_threshold),
        "syntax": syntax_scores(counts),
        "references": reference_scores(counts),
        "calibration": calibration_scores(counts),
        "tags": tag_scores(counts),
        "diagnostics": shares(counts),
        "subsets": subset_scores(counts),
    }


def headline(scores: dict[str, Any]) -> dict[str, float]:
    flat = {}
    # A corpus of trees or of pronouns marks no predicates.
    if scores["predicates"]["gold"] or not (scores.get("syntax") or scores.get("references")):
        flat["predicate_f1"] = scores["predicates"]["f1"]
        flat["sense_accuracy"] = scores["senses"]["accuracy"]
    if scores["spans"]:
        flat["span_f1"] = scores["spans"]["f1"]
    if scores.get("core_spans"):
        flat["core_span_f1"] = scores["core_spans"]["f1"]
    if scores["heads"]:
        flat["head_f1"] = scores["heads"]["f1"]
    if scores["proto_roles"]:
        flat["proto_role_f1"] = scores["proto_roles"]["micro_f1"]
    if scores["proto_roles"] and scores["proto_roles"]["mean_pearson"] is not None:
        flat["proto_role_pearson"] = scores["proto_roles"]["mean_pearson"]
    if scores.get("factuality"):
        flat["factuality_pearson"] = scores["factuality"]["pearson"]
    if scores.get("syntax"):
        flat["syntax_las"] = scores["syntax"]["las"]
    # The gate leaves counts out to learn which it needs, so a kind may be there without "all".
    if "all" in (scores.get("references") or {}):
        flat["reference_f1"] = scores["references"]["all"]["f1"]
    return flat


def shown(measure: str, value: float) -> str:
    return f"{value:.3f}" if measure.endswith("pearson") else f"{value:.1f}"
