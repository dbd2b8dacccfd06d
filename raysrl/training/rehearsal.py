"""General text that is shown beside the user's, so that a model does not forget it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from raysrl.annotation import GoldSentence, with_frames
from raysrl.columns import Words
from raysrl.corpus.overlap import HeldOutText
from raysrl.corpus.sampling import sample_words
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.models.architectures import architecture_of
from raysrl.objects import sentences_of
from raysrl.text.segmenting import tokens_of
from raysrl.training.recipe import SilverUse
from raysrl.training.silver_labels import SilverLabels

_SENTENCES_AT_A_TIME = 100


def rehearsal_sample(
    golds: Sequence[GoldSentence], words: float, held_out: HeldOutText, seed: int
) -> list[GoldSentence]:
    return sample_words(golds, words, seed, lambda gold: not held_out.overlaps(gold.sentence))


def self_distilled(golds: Sequence[GoldSentence], start: Bundle) -> list[GoldSentence]:
    """With the model's own probabilities as the targets, as in Learning without Forgetting.

    It has learned the gold labels by heart, so they would not pull it back when it drifts.
    """
    if not architecture_of(start.spec).learns_from_silver:
        return list(golds)
    return list(_labelled_by(start, golds))


def _labelled_by(start: Bundle, golds: Sequence[GoldSentence]) -> Iterator[GoldSentence]:
    predictor, as_targets = make_predictor(start, device="cpu"), SilverLabels(SilverUse(), ())
    has_spans = start.spec.abilities.arguments == "spans"
    for first in range(0, len(golds), _SENTENCES_AT_A_TIME):
        part = golds[first : first + _SENTENCES_AT_A_TIME]
        tokens = tokens_of([gold.sentence for gold in part])
        words = Words(tokens.forms, tokens.form_ids, tokens.bounds)
        frames = predictor.label(words, distributions=True)
        labelled = zip(part, sentences_of(tokens, frames), frames.distributions or (), strict=True)
        for gold, sentence, distributions in labelled:
            own = with_frames(gold.sentence, sentence.frames)
            yield replace(as_targets(own, has_spans, True, distributions), document=gold.document)
