"""Build the open corpus from its sources."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import filterfalse
from typing import Any

from raysrl.annotations.corpus import pronouns, sources
from raysrl.annotations.corpus.ewt import gate_documents, join_split
from raysrl.annotations.corpus.overlap import HeldOutText
from raysrl.annotations.corpus.splits import is_split, needs_corpus, pronoun_corpora
from raysrl.annotations.corpus.store import (
    is_fetched,
    write_corpus,
    write_lexicon,
    write_pronoun_corpus,
)
from raysrl.annotations.formats.frames import read_frame_file, read_published_rolesets
from raysrl.annotations.formats.uds import read_factuality, read_rated_pairs
from raysrl.core.annotation import GoldSentence
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Roleset
from raysrl.files.storage.addresses import address_of, store_of

_RATINGS = "decomp/data/2.0/raw/sentence/annotations"


def fetch_frames(mirror: str | None, progress: Callable[[str], None]) -> int:
    """Download and store the lexicon alone. Returns how many rolesets it has."""
    lexicon: dict[str, Roleset] = {}
    for _, content in sorted(_download(sources.FRAMES, mirror, progress).items()):
        for roleset in read_published_rolesets(content):
            lexicon.setdefault(roleset.id, roleset)
    write_lexicon(lexicon)
    return len(lexicon)


def fetch_corpus(mirror: str | None, progress: Callable[[str], None]) -> dict[str, Any]:
    """Download, verify, join and store the corpus. Returns what was joined and what was not."""
    files = {source: _download(source, mirror, progress) for source in sources.SOURCES}
    ratings, ud_ids = files[sources.RATINGS], files[sources.RATINGS]["decomp/data/ud_ids.json"]
    rated_pairs = read_rated_pairs(ratings[f"{_RATINGS}/protoroles.zip"], ud_ids)
    factuality = read_factuality(ratings[f"{_RATINGS}/factuality.zip"], ud_ids)

    joined, unjoined = {}, []
    for split in ("train", "dev", "test"):
        joined[split], skipped = join_split(
            split, files[sources.TREEBANK], files[sources.PROPOSITIONS], rated_pairs, factuality
        )
        unjoined += skipped
    gate = gate_documents(joined["train"])
    held_out = {
        "ewt:gate": [gold for gold in joined["train"] if gold.document in gate],
        "ewt:dev": joined["dev"],
        "ewt:test": joined["test"],
    }

    lexicon: dict[str, Roleset] = {}
    examples: list[GoldSentence | None] = []
    for _, content in sorted(files[sources.FRAMES].items()):
        for roleset, roleset_examples in read_frame_file(content):
            lexicon.setdefault(roleset.id, roleset)
            examples += roleset_examples
    consistent = [example for example in examples if example is not None]
    held_out_text = HeldOutText(gold.sentence for split in held_out.values() for gold in split)
    usable = [example for example in consistent if not held_out_text.overlaps(example.sentence)]

    splits = {
        "ewt:train": [gold for gold in joined["train"] if gold.document not in gate],
        **held_out,
        "frames:examples": usable,
    }
    report = {
        "counts": {
            name: _counts(sentences)
            for name, sentences in [("ewt:train + gate", joined["train"]), *splits.items()]
        },
        "unjoined_sentences": unjoined,
        "predicates_without_roleset": sum(
            frame.sense not in lexicon
            for sentences in joined.values()
            for gold in sentences
            for frame in gold.sentence.frames
        ),
        "rolesets": len(lexicon),
        "examples": len(examples),
        "inconsistent_examples": len(examples) - len(consistent),
        "examples_quoting_held_out_text": len(consistent) - len(usable),
    }
    write_corpus(splits, lexicon, report)
    return report


def fetch_pronouns(
    name: str, mirror: str | None, progress: Callable[[str], None]
) -> dict[str, list[GoldSentence]]:
    """Download, verify and store one corpus of pronouns. Returns its splits."""
    source, read = pronouns.CORPORA[name]
    splits = read(_download(source, mirror, progress))
    write_pronoun_corpus(name, splits)
    return splits


def fetch_if_missing(sources: Collection[str], progress: Callable[[str], None]) -> None:
    """Fetch the corpora that these sources need. A missing file of the user's is reported first."""
    lacks_corpus = needs_corpus(sources) and not is_fetched()
    lacking = list(filterfalse(is_fetched, pronoun_corpora(sources)))
    for name in filterfalse(is_split, sources) if lacks_corpus or lacking else ():
        store = store_of(address := address_of(name))
        if not store.find(address) and not next(store.walk(address), None):
            raise RaysrlError(f"{name}: no such file or folder")
    if lacks_corpus:
        progress("The open corpus is not on this machine yet")
        fetch_corpus(None, progress)
    for name in lacking:
        fetch_pronouns(name, None, progress)


def _download(
    source: sources.Source, mirror: str | None, progress: Callable[[str], None]
) -> dict[str, bytes]:
    progress(f"Fetching {source.repository}")
    return sources.download(source, mirror or os.environ.get("RAYSRL_CORPUS_MIRROR") or None)


def _counts(sentences: Sequence[GoldSentence]) -> dict[str, int]:
    frames = [frame for gold in sentences for frame in gold.sentence.frames]
    landings: Counter[str] = Counter()
    for gold in sentences:
        for pair in gold.rated_pairs:
            heads = [
                argument.head
                for frame in gold.sentence.frames
                for argument in frame.arguments
                if frame.predicate == pair.predicate and argument.start <= pair.head < argument.end
            ]
            landings["head" if pair.head in heads else "inside" if heads else "none"] += 1
    return {
        "sentences": len(sentences),
        "words": sum(len(gold.sentence.tokens) for gold in sentences),
        "predicates": len(frames),
        "spans": sum(len(frame.arguments) for frame in frames),
        "rated pairs": landings.total(),
        "on a head": landings["head"],
        "inside a span": landings["inside"],
        "no such argument": landings["none"],
        "factuality": sum(frame.factuality is not None for frame in frames),
    }
