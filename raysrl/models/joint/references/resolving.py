"""The document step that gives each pronoun its reference. Needs no torch."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from raysrl.core.columns import bounds_of
from raysrl.models.document_step import EncodedWords, Passage, WordItems, WordRun
from raysrl.models.engine import Engine
from raysrl.models.joint.references.candidates import (
    LOOK_BACK,
    SLOTS,
    STATE_WIDTH,
    Candidates,
    antecedent_inputs,
    candidates_of,
)
from raysrl.models.joint.references.mentions import MENTION, ParsedWords, Sort
from raysrl.models.joint.spec import JointSpec

# The pipeline is given these rows as plain bytes, which NumPy copies faster than fields.
_FEATURES = np.dtype([("mention", MENTION), ("state", np.float32, STATE_WIDTH)])
_PRONOUNS_AT_A_TIME = 128
# Only a pronoun's likeliest links are followed, and only its likeliest nouns are remembered.
_LINKS_FOLLOWED, _NOUNS_KEPT, _LEAST_CHANCE = 5, 3, 0.02


class _Noun(NamedTuple):
    """A noun that a pronoun may stand for. `spelling` has its first and last words' numbers."""

    text: str
    char_start: int
    char_end: int
    spelling: frozenset[int]


_Chances = list[tuple[float, _Noun]]


class ReferenceStep:
    """A pronoun links to a noun or to an earlier pronoun, whose own nouns it then inherits."""

    output, look_back = "references", LOOK_BACK

    def __init__(self, spec: JointSpec, engine: Engine) -> None:
        self._spec, self._engine = spec, engine

    def features(self, encoded: EncodedWords) -> np.ndarray:
        features = np.zeros(len(encoded.words.form_ids), _FEATURES)
        if len(features):
            assert encoded.trees
            parsed = ParsedWords(encoded.words, encoded.trees, encoded.windows)
            features["mention"] = parsed.table
            if len(rows := np.flatnonzero(parsed.table["sort"])):
                inputs = parsed.stage_inputs(rows)
                (states,) = self._engine.run("mentions", vectors=encoded.vectors, **inputs)
                features["state"][rows] = states
        return features.view(np.uint8).reshape(-1, _FEATURES.itemsize)

    def reader(self) -> Callable[[Passage], WordItems]:
        # By document and character: what each pronoun of the last LOOK_BACK words may stand for.
        resolved: dict[tuple[int, int], _Chances] = {}

        def read(passage: Passage) -> WordItems:
            words, found = passage.words, []
            for pronoun, links in self._links(passage):
                chances: _Chances = []
                for chance, link in links:
                    if isinstance(link, _Noun):
                        chances.append((chance, link))
                    else:
                        inherited = resolved[_place(words, link)]
                        chances += [(chance * share, noun) for share, noun in inherited]
                resolved[_place(words, pronoun)] = chances = _by_name(chances)
                if chances:
                    found.append((pronoun, *chances[0]))
            oldest = _place(words, max(0, len(words.forms) - LOOK_BACK)) if resolved else (0, 0)
            for place in [place for place in resolved if place < oldest]:
                del resolved[place]
            return self._items(found)

        return read

    def _links(self, passage: Passage) -> Iterator[tuple[int, list[tuple[float, _Noun | int]]]]:
        """Each new pronoun's row, with its likeliest links: to a noun, or to a pronoun's row."""
        words = passage.words
        features = words.features.reshape(-1).view(_FEATURES)
        table = np.ascontiguousarray(features["mention"])
        new = passage.first_new + np.flatnonzero(table["sort"][passage.first_new :] >= Sort.HE)
        if not len(new):
            return
        sentences = bounds_of((np.diff(words.sentences) != 0) | (np.diff(words.documents) != 0))
        for start in range(0, len(new), _PRONOUNS_AT_A_TIME):
            pronouns = new[start : start + _PRONOUNS_AT_A_TIME]
            found = candidates_of(table, sentences, pronouns, passage.earliest[pronouns])
            chances = self._chances(features["state"], table, sentences, found)
            slots = np.argsort(-chances, 1, kind="stable")[:, :_LINKS_FOLLOWED]
            owners, ranks = np.nonzero(np.take_along_axis(chances, slots, 1) >= _LEAST_CHANCE)
            best = owners, slots[owners, ranks]
            links = _nouns_at(words, table, found.rows[best], pronouns[owners])
            scored = list(zip(chances[best].tolist(), links, strict=True))
            bounds = np.searchsorted(owners, np.arange(len(pronouns) + 1)).tolist()
            for index, pronoun in enumerate(pronouns.tolist()):
                yield pronoun, scored[bounds[index] : bounds[index + 1]]

    def _chances(
        self, states: np.ndarray, table: np.ndarray, sentences: np.ndarray, found: Candidates
    ) -> np.ndarray:
        is_used = np.zeros(len(table), bool)
        is_used[found.rows] = is_used[found.pronouns] = True
        places = np.cumsum(is_used) - 1
        inputs = antecedent_inputs(table, sentences, found, places)
        (scores,) = self._engine.run("antecedents", states=states[is_used], **inputs)
        return np.asarray(np.exp(scores)[:, :SLOTS])

    def _items(self, found: list[tuple[int, float, _Noun]]) -> WordItems:
        """Calibrates the scores, and drops those under the floor. Uncalibrated, all are kept."""
        scores = np.array([chance for _, chance, _ in found]).clip(max=1)
        is_kept = np.ones(len(found), bool)
        if confidence := self._spec.confidence:
            scores = confidence.references(scores)
            is_kept = scores >= self._spec.config.reference_floor
        fields = {
            "text": np.array([noun.text for *_, noun in found], object),
            "char_start": np.array([noun.char_start for *_, noun in found], np.int64),
            "char_end": np.array([noun.char_end for *_, noun in found], np.int64),
            "score": scores.astype(np.float32),
        }
        pronouns = np.array([pronoun for pronoun, *_ in found], np.int64)
        return WordItems(pronouns[is_kept], {k: values[is_kept] for k, values in fields.items()})


def _place(words: WordRun, row: int) -> tuple[int, int]:
    return words.documents.item(row), words.char_starts.item(row)


def _nouns_at(
    words: WordRun, table: np.ndarray, rows: np.ndarray, pronouns: np.ndarray
) -> list[_Noun | int]:
    """The noun at each row, as a reference from that pronoun shows it. A pronoun stays a row."""
    mentions, sorts = table.take(rows), table["sort"][pronouns]
    starts, group_ends = rows + mentions["start"], rows + mentions["group_end"]
    ends = rows + np.where(sorts >= Sort.IT, mentions["thing_end"], mentions["end"])
    # In "the boys and their mother", the pronoun does not stand for the whole.
    is_group = (sorts == Sort.THEY) & ((pronouns >= group_ends) | (pronouns < starts))
    char_starts = words.char_starts[starts]
    char_ends = words.char_ends[np.where(is_group, group_ends, ends) - 1]
    columns = (
        *(rows, mentions["sort"], words.sentence_texts[rows], words.sentence_starts[rows]),
        *(char_starts, char_ends, mentions["first_word"], mentions["last_word"]),
    )
    first_pronoun = int(Sort.HE)
    return [
        _Noun(text[start - offset : end - offset], start, end, frozenset(spelling))
        if sort < first_pronoun
        else row
        for row, sort, text, offset, start, end, *spelling in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def _by_name(chances: _Chances) -> _Chances:
    """Adds up the chances of nouns that agree, as `same_name` does, and gives the likeliest."""
    if len(chances) < 2:
        return chances
    totals: list[float] = []
    nouns: list[_Noun] = []
    for chance, noun in sorted(chances, key=itemgetter(0), reverse=True):
        for index, known in enumerate(nouns):
            if noun.spelling <= known.spelling or noun.spelling >= known.spelling:
                totals[index] += chance
                if noun.spelling > known.spelling:
                    nouns[index] = noun
                break
        else:
            totals.append(chance)
            nouns.append(noun)
    return sorted(zip(totals, nouns, strict=True), key=itemgetter(0), reverse=True)[:_NOUNS_KEPT]
