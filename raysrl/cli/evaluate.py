"""`raysrl evaluate`."""

import json
from typing import Annotated, Any, Literal

from typer import Argument, Option

from raysrl.api import locate
from raysrl.cli.options import AsJson, Device, Model
from raysrl.cli.terminal import aligned, show


def evaluate(
    data: Annotated[str, Argument(help="A split such as ewt:dev, or a JSONL file of gold.")],
    model: Model = None,
    predicates: Annotated[
        Literal["gold", "predicted"], Option(help="Whether the model finds predicates itself.")
    ] = "predicted",
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Score a model against gold annotation."""
    from raysrl.corpus.splits import load_gold
    from raysrl.inference.evaluate import evaluate as score
    from raysrl.inference.labeler import make_predictor

    golds, bundle = load_gold(data), locate(model).load()
    predictor = make_predictor(bundle, device=device)
    scores = score(predictor, golds, gold_predicates=predicates == "gold")
    if as_json:
        setting = {"data": data, "model": bundle.digest, "given_predicates": predicates == "gold"}
        print(json.dumps(setting | scores, indent=1))
        return
    show(f"{data}: {len(golds):,} sentences, {predicates} predicates, model {bundle.digest[:12]}\n")
    show("\n".join(_frame_lines(scores)))
    if scores["proto_roles"]:
        show("\n".join(["", *_proto_role_lines(scores["proto_roles"])]))


def _frame_lines(scores: dict[str, Any]) -> list[str]:
    rows = [["", "precision", "recall", "F1"]] + [
        [layer.title(), *(f"{scores[layer][key]:.2f}" for key in ("precision", "recall", "f1"))]
        for layer in ("predicates", "spans", "heads")
        if scores[layer]
    ]
    senses = scores["senses"]
    accuracy = f"Sense accuracy: {senses['accuracy']:.2f} on {senses['scored']:,} predicates"
    return aligned(rows, numbers=True) + [accuracy] * bool(senses["scored"])


def _proto_role_lines(scores: dict[str, Any]) -> list[str]:
    def f1s(of: dict[str, float]) -> list[str]:
        return [f"{of['micro_f1']:.2f}", f"{of['macro_f1']:.2f}"]

    rows = [
        ["", "micro F1", "macro F1", "mean Pearson"],
        ["Model", *f1s(scores), f"{scores['mean_pearson']:.3f}"],
        ["Majority baseline", *f1s(scores["majority_baseline"]), ""],
    ]
    return [
        f"Proto-roles of {scores['pairs']:,} rated pairs, at a mean rating of "
        f"{scores['threshold']:g} or more",
        *aligned(rows, numbers=True),
        f"Rated pairs that the model finds by itself: {scores['pairs_found']:.1f}%",
    ]
