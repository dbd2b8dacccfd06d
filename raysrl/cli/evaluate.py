"""`raysrl evaluate`."""

import json
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from raysrl.api import load, locate
from raysrl.cli.options import AsJson, Device, Frames, Model
from raysrl.cli.terminal import aligned, result_stream, show
from raysrl.core.errors import RaysrlError
from raysrl.core.gc_pause import gc_paused

_SETTINGS = {
    "words": "predicted predicates",
    "predicates": "gold predicates",
    "senses": "gold predicates and senses",
}
_LAYERS = {
    "predicates": "Predicates",
    "spans": "Spans",
    "core_spans": "Numbered",
    "heads": "Heads",
    "conll09": "CoNLL-2009",
    "tokens": "Tokens",
    "boundaries": "Sentence boundaries",
}


@gc_paused()
def evaluate(
    data: Annotated[str, Argument(help="A split such as ewt:dev, or a file or folder of gold.")],
    model: Model = None,
    frames: Frames = None,
    predicates: Annotated[
        Literal["gold", "predicted"] | None,
        Option(help="Whether the model finds predicates itself. Default: it does."),
    ] = None,
    senses: Annotated[
        Literal["gold", "predicted"], Option(help="Gold senses come with gold predicates.")
    ] = "predicted",
    from_text: Annotated[
        bool,
        Option("--from-text", help="Label each document as raw text, as a user would."),
    ] = False,
    transcript: Annotated[
        bool,
        Option("--transcript", help="As --from-text, in lower case with no punctuation."),
    ] = False,
    breakdown: Annotated[
        bool, Option("--breakdown", help="Add scores by sense frequency, tag and property.")
    ] = False,
    errors: Annotated[
        str | None, Option(metavar="FILE", help="Write an HTML page of wrong frames beside gold.")
    ] = None,
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Score a model against gold annotation."""
    from raysrl.annotations.corpus.splits import load_gold
    from raysrl.annotations.corpus.store import lexicon_if_fetched
    from raysrl.evaluation.evaluate import Given, evaluate_and_compare
    from raysrl.evaluation.evaluate import evaluate as score
    from raysrl.evaluation.from_text import evaluate_from_text
    from raysrl.events.pages.mistakes import mistakes_page
    from raysrl.inference.labeler import make_predictor

    if from_text or transcript:
        if "gold" in (senses, predicates) or breakdown or errors:
            raise BadParameter(
                "gold predicates, gold senses, --breakdown and --errors need the gold tokens",
                param_hint="--transcript" if transcript else "--from-text",
            )
        golds, labeler = load_gold(data), load(model, device=device, frames=frames or ())
        scores = evaluate_from_text(labeler, golds, transcript=transcript)
        _report_from_text(data, labeler.digest, scores, transcript, as_json)
        return
    if (senses, predicates) == ("gold", "predicted"):
        raise BadParameter("gold senses need gold predicates", param_hint="--predicates")
    given: Given = (
        "senses" if senses == "gold" else "predicates" if predicates == "gold" else "words"
    )
    golds, bundle = load_gold(data), locate(model, frames).load()
    if reads_gold := bundle.spec.abilities.reads_gold:
        if predicates == "predicted":
            raise RaysrlError(
                "--predicates: this model reads gold spans or heads, so it needs gold"
            )
        given = "senses"
    lexicon = {**(lexicon_if_fetched() or {}), **bundle.lexicon} if errors else {}
    predictor = make_predictor(bundle, lexicon, device, to_score=True)
    if errors:
        scores, compared = evaluate_and_compare(predictor, golds, given)
        with result_stream(errors) as stream:
            stream.write(mistakes_page(f"Errors on {data}", compared, lexicon).encode())
    else:
        scores = score(predictor, golds, given)
    if as_json:
        setting = {"given_predicates": given != "words", "given_senses": given == "senses"}
        setting["given_arguments"] = reads_gold
        print(json.dumps({"data": data, "model": bundle.digest} | setting | scores, indent=1))
        return
    show(f"{data}: {len(golds):,} sentences, {_SETTINGS[given]}, model {bundle.digest[:12]}\n")
    if reads_gold:
        show("This model reads gold spans or heads, so its scores are an upper bound.\n")
    show("\n".join(_frame_lines(scores)))
    if breakdown:
        show("\n".join(["", *_subset_lines(scores), *_tag_lines(scores)]))
    if scores["proto_roles"]:
        show("\n".join(["", *_proto_role_lines(scores["proto_roles"])]))


def _report_from_text(
    data: str, digest: str, scores: dict[str, Any], transcript: bool, as_json: bool
) -> None:
    if as_json:
        setting = dict.fromkeys(["given_predicates", "given_senses", "given_arguments"], False)
        setting |= {"from_text": True, "transcript": transcript}
        print(json.dumps({"data": data, "model": digest} | setting | scores, indent=1))
        return
    source = "a transcript" if transcript else "raw text"
    show(f"{data}: {scores['sentences']:,} sentences, from {source}, model {digest[:12]}\n")
    show("\n".join(_frame_lines(scores)))


def _frame_lines(scores: dict[str, Any]) -> list[str]:
    rows = [["", "precision", "recall", "F1"]] + [
        [title, *(f"{scores[layer][key]:.2f}" for key in ("precision", "recall", "f1"))]
        for layer, title in _LAYERS.items()
        if scores.get(layer)
    ]
    senses = scores["senses"]
    if not scores["predicates"]["gold"] and (later := _later_lines(scores)):
        return later[1:]
    accuracy = f"Sense accuracy: {senses['accuracy']:.2f} on {senses['scored']:,} predicates"
    lines = aligned(rows, numbers=True) + [accuracy] * bool(senses["scored"])
    if rated := scores["factuality"]:
        lines.append(f"Factuality: Pearson {rated['pearson']:.3f} on {rated['rated']:,} predicates")
    if scores["calibration"]:
        lines.append(f"Calibration error of argument scores: {scores['calibration']['error']:.3f}")
    return lines + _later_lines(scores)


def _later_lines(scores: dict[str, Any]) -> list[str]:
    """The scores of the parse and of the references, each after a blank line."""
    lines = []
    if syntax := scores["syntax"]:
        lines += ["", "Parse: tags {tags:.2f}, UAS {uas:.2f}, LAS {las:.2f}".format(**syntax)]
        if conjuncts := syntax["conjuncts"]:
            lines.append(f"Conjuncts within gold arguments: F1 {conjuncts['f1']:.2f}")
    if references := scores["references"]:
        rows = [["References", "precision", "recall", "F1", "pronouns"]] + [
            [
                name,
                *(f"{row[key]:.2f}" for key in ("precision", "recall", "f1")),
                f"{row['gold']:,}",
            ]
            for name, row in references.items()
        ]
        lines += ["", *aligned(rows, numbers=True)]
    return lines


def _subset_lines(scores: dict[str, Any]) -> list[str]:
    layers = [layer for layer in ("spans", "heads") if scores[layer]]
    rows = [["Gold sense", "predicates", *(f"{_LAYERS[layer]} F1" for layer in layers)]] + [
        [name, f"{subset['predicates']:,}", *(f"{subset[layer]['f1']:.2f}" for layer in layers)]
        for name, subset in scores["subsets"].items()
    ]
    return aligned(rows, numbers=True)


def _tag_lines(scores: dict[str, Any]) -> list[str]:
    tables = []
    for name, tagging in scores["tags"].items():
        rows = {**tagging["f1"], "micro": tagging["micro_f1"], "macro": tagging["macro_f1"]}
        baseline = tagging.get("majority_baseline", {})
        rows |= {f"{key[:5]}, always O": value for key, value in baseline.items()}
        tables.append((f"{name.replace('_', ' ').capitalize()}, by word", "F1", rows))
    tables.append(("Diagnostics", "%", scores["diagnostics"]))
    properties = scores["proto_roles"]["properties"] if scores["proto_roles"] else {}
    tables.append(("Property", "F1", {name: row["f1"] for name, row in properties.items()}))
    return [
        line
        for *heading, rows in tables
        if rows
        for line in [
            "",
            *aligned([heading, *([k, f"{v:.2f}"] for k, v in rows.items())], numbers=True),
        ]
    ]


def _proto_role_lines(scores: dict[str, Any]) -> list[str]:
    def f1s(of: dict[str, float]) -> list[str]:
        return [f"{of['micro_f1']:.2f}", f"{of['macro_f1']:.2f}"]

    rows = [
        ["", "micro F1", "macro F1", "mean Pearson"],
        [
            "Model",
            *f1s(scores),
            "" if scores["mean_pearson"] is None else f"{scores['mean_pearson']:.3f}",
        ],
        ["Majority baseline", *f1s(scores["majority_baseline"]), ""],
    ]
    return [
        f"Proto-roles of {scores['pairs']:,} rated pairs, at a mean rating of "
        f"{scores['threshold']:g} or more",
        *aligned(rows, numbers=True),
        f"Rated pairs that the model finds by itself: {scores['pairs_found']:.1f}%",
    ]
