"""Reports on a trained model: its scores before and after adapting, and its errors."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.metrics.summary import MEASURES, shown
from raysrl.core.annotation import GoldSentence
from raysrl.core.lexicon import Lexicon
from raysrl.evaluation.evaluate import evaluate_and_compare
from raysrl.evaluation.paired import paired_scores
from raysrl.events.pages.mistakes import mistakes_page
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.training.data import TrainingData

# The test is two-sided, so each tail has half of the usual 5%.
_TAIL = 0.025
_MOST_LISTED, _SENTENCES_FOR_ERRORS = 10, 200
_ROW = "  {:<22}{:>8}{:>8}{:>8}  {}"


def report(before: Bundle, after: Bundle, data: TrainingData, seen: SeenSentences) -> Iterator[str]:
    """The table's lines: on the user's dev, and then on general text, less the `seen` sentences."""
    titles = {f"On {data.dev_name}": data.dev}
    titles |= {f"On general text, {name}": golds for name, golds in data.general.items()}
    yield _ROW.format("", "Before", "After", "Change", "").rstrip()
    for title, golds in titles.items():
        unseen = [gold for gold in golds if gold.sentence not in seen]
        trained_on = len(golds) - len(unseen)
        yield title + f", less {trained_on:,} that it trained on" * bool(trained_on)
        if any(gold.sentence.frames for gold in unseen):
            yield from change_rows(before, after, unseen)
        else:
            yield "  Nothing is left to score; give a dev that is not in train"
    yield "A change within noise could well go the other way on other sentences (p ≥ 0.05)."
    known = {*before.spec.inventory.numbers, *after.spec.inventory.framed}
    uses = Counter(f.sense for gold in data.all_training() for f in gold.sentence.frames)
    if new := [f"{sense} ({count})" for sense, count in uses.most_common() if sense not in known]:
        listed = ", ".join(new[:_MOST_LISTED]) + " and more" * (len(new) > _MOST_LISTED)
        yield f"Senses that no frame file defines, so check their spelling: {listed}"


def errors_page(bundle: Bundle, data: TrainingData, lexicon: Lexicon) -> str:
    """An HTML page of the model's mistakes on a sample of dev."""
    sample = data.dev[:: -(-len(data.dev) // _SENTENCES_FOR_ERRORS)]
    predictor = make_predictor(bundle, device="cpu", to_score=True)
    _, compared = evaluate_and_compare(predictor, sample, bundle.provenance["dev_given"])
    return mistakes_page(f"Errors on {data.dev_name}", compared, lexicon)


def change_rows(before: Bundle, after: Bundle, golds: Sequence[GoldSentence]) -> Iterator[str]:
    """A line of the table for each measure that both models have."""
    old, new = (make_predictor(bundle, device="cpu", to_score=True) for bundle in (before, after))
    scores = paired_scores(old, new, golds)
    # These say little beyond span F1 and proto-role F1.
    left_out = {"core_span_f1", "proto_role_pearson", "head_f1" * ("span_f1" in scores.gains)}
    for name, title in MEASURES.items():
        if name in scores.gains and name not in left_out:
            gains, change = scores.gains[name], scores.new[name] - scores.old[name]
            is_noise = min(np.mean(gains <= 0), np.mean(gains >= 0)) >= _TAIL
            verdict = "within noise" if is_noise else "better" if change > 0 else "WORSE"
            numbers = shown(name, scores.old[name]), shown(name, scores.new[name])
            yield _ROW.format(title, *numbers, "+-"[change < 0] + shown(name, abs(change)), verdict)
