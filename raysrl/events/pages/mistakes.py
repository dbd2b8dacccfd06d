"""A model's wrong frames beside the gold ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from raysrl.core.annotation import Frame, GoldSentence, Sentence
from raysrl.core.lexicon import Lexicon, find_roleset, role_definition
from raysrl.events.pages.frames import LEGEND, frame_block, sentence_block
from raysrl.events.pages.markup import faint, inert, page

MOST_SENTENCES = 500

# A gold sentence, the model's labels for it, and which of `spans` and `heads` both of them have.
Compared = tuple[GoldSentence, Sentence, Sequence[str]]


def mistakes_page(title: str, compared: Iterable[Compared], lexicon: Lexicon) -> str:
    blocks, wrong, total = [], 0, 0
    for gold, prediction, layers in compared:
        wanted, found = (
            {f.predicate: f for f in side.frames} for side in (gold.sentence, prediction)
        )
        places = sorted({*wanted, *(found if gold.marks_every_predicate else ())})
        pairs = [(wanted.get(place), found.get(place)) for place in places]
        differing = [pair for pair in pairs if _differ(*pair, layers)]
        wrong, total = wrong + bool(differing), total + 1
        if differing and wrong <= MOST_SENTENCES:
            content = "".join(
                _pair(gold.sentence, ours and _defined(ours, lexicon), theirs, lexicon)
                for ours, theirs in differing
            )
            blocks.append(sentence_block(gold.sentence, content, gold.document))
    summary = f"{wrong:,} of {total:,} sentences have a wrong frame."
    summary += f" These are the first {MOST_SENTENCES}." * (wrong > MOST_SENTENCES)
    return page(title, [f"<p>{inert(summary)}</p>", LEGEND, *blocks])


def _differ(gold: Frame | None, predicted: Frame | None, layers: Sequence[str]) -> bool:
    def arguments(frame: Frame) -> set[Any]:
        if "spans" in layers:
            return {(span.role, span.start, span.end) for span in frame.arguments}
        return {(span.role, span.head) for span in frame.arguments if layers}

    if gold is None or predicted is None:
        return True
    return gold.sense not in (None, predicted.sense) or arguments(gold) != arguments(predicted)


def _defined(gold: Frame, lexicon: Lexicon) -> Frame:
    roleset = find_roleset(lexicon, gold.sense, gold.kind)
    arguments = (replace(a, definition=role_definition(roleset, a.role)) for a in gold.arguments)
    definition = roleset.definition if roleset else None
    return replace(gold, definition=definition, arguments=tuple(arguments))


def _pair(sentence: Sentence, gold: Frame | None, predicted: Frame | None, lexicon: Lexicon) -> str:
    sides = [
        f"<div><b>{name}</b>"
        + (
            frame_block(sentence, frame, lexicon, scored=scored)
            if frame
            else f"<p>{faint('No frame.')}</p>"
        )
        + "</div>"
        for name, frame, scored in (("Gold", gold, False), ("Predicted", predicted, True))
    ]
    return f'<div class="pair">{"".join(sides)}</div>'
