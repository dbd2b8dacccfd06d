"""A teacher's references as marked documents, from which a student learns its pronouns."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

from raysrl.annotations.corpus.overlap import SHARED_WORDS, HeldOutText
from raysrl.core.annotation import GoldSentence, Mention, Sentence, sentence_from_words, words_of
from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import address_of
from raysrl.silver.output import Output
from raysrl.silver.reading import Silver

# The documents are held in memory, at about 300 bytes a word.
MAX_WORDS = 10_000_000


def silver_documents(location: str, held_out: HeldOutText) -> list[GoldSentence]:
    """The documents of a labelled output that have references, and share no held-out text."""
    golds: list[GoldSentence] = []
    words = 0
    rows = Silver(Output(address_of(location))).rows(proto_roles=False)
    for key, group in groupby(rows, lambda row: str(row.origin["doc_key"])):
        sentences = [row.sentence for row in group if row.sentence.english]
        is_held_out = any(len(s.tokens) >= SHARED_WORDS and held_out.overlaps(s) for s in sentences)
        if any(sentence.references for sentence in sentences) and not is_held_out:
            golds += _marked(key, sentences)
            words += sum(len(sentence.tokens) for sentence in sentences)
        if words > MAX_WORDS:
            raise RaysrlError(f"silver.references: {location} has over {MAX_WORDS:,} words")
    if not golds:
        raise RaysrlError(f"silver.references: {location} has no references to learn from")
    return golds


def _marked(document: str, sentences: Sequence[Sentence]) -> Iterator[GoldSentence]:
    """The sentences with their references as mentions. Each distinct text is an entity.

    An "it" with no reference stands for nothing. Any other pronoun with none is left unknown.
    """
    mentions: list[set[Mention]] = [set() for _ in sentences]
    entities: dict[object, int] = {}
    starts = [sentence.start for sentence in sentences]
    for marked, sentence in zip(mentions, sentences, strict=True):
        resolved = {reference.token: reference for reference in sentence.references}
        for word, token in enumerate(sentence.tokens):
            if reference := resolved.get(word):
                entity = entities.setdefault(reference.text, len(entities))
                index = bisect_right(starts, reference.char_start) - 1
                span = range(reference.char_start, reference.char_end)
                noun = [i for i, t in enumerate(sentences[index].tokens) if t.start in span]
                mentions[index].add(Mention(entity, noun[0], noun[-1] + 1))
                marked.add(Mention(entity, word, word + 1))
            elif token.text.lower() == "it":
                marked.add(Mention(entities.setdefault(token.start, len(entities)), word, word + 1))
    for marked, sentence in zip(mentions, sentences, strict=True):
        yield GoldSentence(
            document=document,
            sentence=sentence_from_words(words_of(sentence)),
            marks_every_predicate=False,
            mentions=tuple(sorted(marked)),
            marks_mentions="some",
        )
