"""A shallow parse for labels that were stored without one, from frames and function words.

It finds noun phrases and what joins them, which is all that participants need.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from raysrl.core.annotation import NUMBERED_ROLES, Sentence, Syntax
from raysrl.text.word_lists import NAME_PARTICLES, PREPOSITIONS, TITLES

_FUNCTION_WORDS = {
    "IN": " ".join(PREPOSITIONS) + " after as because before if since until whether while",
    "DT": "a all an another any both each either every neither no none some the these this those",
    "CC": "and but nor or &",
    "CD": "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty "
    "forty fifty sixty seventy eighty ninety hundred thousand million billion trillion",
    "PRP": "he him himself i it itself me she them themselves they us we you",
    "PRP$": "her his its my our their your",
    "WDT": "that what which who whom",
    "WP$": "whose",
    "WRB": "how when where why",
    "RB": "almost also even here just nearly not n't n’t now only so then there too very",
    "MD": "can could might must shall should will would",
    "JJ": "bad big black blue early few first former good great green high huge large last late "
    "little long low main many more most much new next old other own poor red rich same second "
    "several small strong such white whole young",
    "POS": "'s ’s",
    "$": "$ £ € ¥",
    "NN": "%",
    ",": ",",
}
_TAGS = {word: tag for tag, words in _FUNCTION_WORDS.items() for word in words.split()}
_ADJECTIVE = re.compile(r"..(?:ous|ful|less|ish|[ai]ble|ive|al|ic|ed|est|[^aeiou][^aeiotgcmn]y)$")
_NATIONALITY = re.compile(r"[A-Z][a-z]+(?:an|ch|ese|ish|[lq]i)")
_PLURAL = re.compile(r"[^aisu]s$")
_NOUNS = frozenset({"NN", "NNS", "NNP"})
_OPENING = frozenset({"DT", "PRP$", "WP$"})
_IN_A_CHUNK = _NOUNS | _OPENING | {"JJ", "CD", "$", "HYPH", "PRP", "WDT"}
_MODIFIERS = {
    **{"DT": "det", "PRP$": "nmod:poss", "WP$": "nmod:poss", "JJ": "amod", "CD": "nummod"},
    **{"HYPH": "punct"},
}


class _Chunk(NamedTuple):
    """A noun phrase up to its head, or a whole name."""

    start: int
    end: int
    head: int


def guessed_syntax(sentence: Sentence) -> Syntax:
    tags = _tags(sentence)
    parents, relations = [-1] * len(tags), ["dep"] * len(tags)

    def attach(word: int, parent: int, relation: str) -> None:
        parents[word], relations[word] = parent, relation

    chunks = _chunks(sentence, tags)
    for start, end, head in chunks:
        for word in range(start, end):
            if word != head:
                rest = "compound" if word < head else "flat"
                is_between_adjectives = tags[word] == "CC" and tags[word - 1] == "JJ"
                attach(
                    word, head, "cc" if is_between_adjectives else _MODIFIERS.get(tags[word], rest)
                )
        if start and tags[start - 1] == "IN":
            attach(start - 1, head, "case")
    for index, (start, end, head) in enumerate(chunks[:-1]):
        following = chunks[index + 1]
        between = tags[end : following.start]
        if between == ["POS"]:
            attach(head, following.head, "nmod:poss")
            attach(end, head, "case")
            # The owned noun takes the owner's place in the sentence.
            if start and tags[start - 1] == "IN":
                attach(start - 1, following.head, "case")
            chunks[index + 1] = following._replace(start=start)
    chunks = [chunk for chunk in chunks if relations[chunk.head] != "nmod:poss"]
    for index in range(1, len(chunks)):
        earlier, chunk = chunks[index - 1 : index + 1]
        if relation := _link(tags, chunks, index):
            parent = earlier.head
            is_listed = relation == "conj" and relations[parent] == "conj"
            attach(chunk.head, parents[parent] if is_listed else parent, relation)
            for word in range(earlier.end, chunk.start):
                if tags[word] != "IN":
                    attach(word, chunk.head, "cc" if tags[word] == "CC" else "punct")
    for frame in sentence.frames:
        for argument in frame.arguments if tags[frame.predicate][:2] == "VB" else ():
            noun = argument.head
            is_before = argument.role in NUMBERED_ROLES and argument.end <= frame.predicate
            if is_before and noun is not None and relations[noun] == "dep":
                relations[noun] = "nsubj"
    return Syntax(tuple(tags), tuple(parents), tuple(relations))


def _tags(sentence: Sentence) -> list[str]:
    tokens = sentence.tokens
    tags = [_tag(token.text, index == 0) for index, token in enumerate(tokens)]
    for frame in sentence.frames:
        index, word = frame.predicate, tokens[frame.predicate].text.lower()
        if frame.kind == "noun":
            tags[index] = tags[index] if tags[index] in _NOUNS else "NN"
        elif frame.kind == "adjective" or (index and tags[index - 1] in ("DT", "PRP$", "HYPH")):
            has_subject = frame.kind != "adjective" and any(a.end == index for a in frame.arguments)
            tags[index] = "VBD" if has_subject and tags[index - 1] == "DT" else "JJ"
        elif word.endswith(("ing", "s")):
            tags[index] = "VBG" if word[-1] == "g" else "VBZ"
        else:
            tags[index] = "VB" if word == frame.lemma else "VBN"
    for index in range(1, len(tokens) - 1):
        before, token, after = tokens[index - 1 : index + 2]
        is_attached = before.end == token.start
        if token.text == "-" and is_attached:
            gap = sentence.text[token.end - sentence.start : after.start - sentence.start]
            tags[index] = "HYPH" if not gap or "\n" in gap else ":"
        elif token.text in ("'", "’") and is_attached and before.text[-1:] == "s":
            tags[index] = "POS"
        elif token.text in NAME_PARTICLES and tags[index - 1] == tags[index + 1] == "NNP":
            tags[index] = "NNP"
        elif token.text == "than" and tags[index + 1] in ("CD", "$"):
            tags[index - 1] = tags[index] = "JJ"
        elif is_attached and tags[index - 1] == "CD" and token.text in ("m", "bn", "k"):
            tags[index] = "CD"
        elif _NATIONALITY.fullmatch(token.text) and tags[index + 1] in ("NN", "NNS"):
            tags[index] = "JJ"
    return tags


@lru_cache(maxsize=2**15)
def _tag(word: str, is_first: bool) -> str:
    lower = word.lower()
    is_in_a_name = not is_first and word.istitle() and _TAGS.get(lower) in ("JJ", "CD", "MD")
    if lower in _TAGS and not is_in_a_name and not (word.isupper() and len(word) > 1):
        return _TAGS[lower]
    if word[:1].isdigit():
        return "CD"
    if not any(map(str.isalpha, word)):
        return "-LRB-" if word == "(" else ":"
    if word[0].isupper() and not (is_first and _PLURAL.search(word)):
        return "NNP"
    return "JJ" if _ADJECTIVE.search(lower) else "NNS" if word[-1] == "s" else "NN"


def _chunks(sentence: Sentence, tags: list[str]) -> list[_Chunk]:
    """Runs of nouns and their modifiers, cut where a verb's argument starts or ends."""
    verbs = (frame for frame in sentence.frames if tags[frame.predicate][:2] == "VB")
    spans = [a for frame in verbs for a in frame.arguments if a.role != "ARGM-PRR"]
    edges = {edge for span in spans for edge in (span.start, span.end)}
    chunks, index = [], 0
    while index < len(tags):
        start, index = index, index + 1
        if tags[start] not in _IN_A_CHUNK:
            continue
        while index < len(tags) and index not in edges and _goes_on(sentence, tags, index):
            index += 1
        chunks.append(_Chunk(start, index, _head(sentence, tags, start, index)))
    return chunks


def _goes_on(sentence: Sentence, tags: list[str], index: int) -> bool:
    before, tag = tags[index - 1], tags[index]
    if tag == "CC":
        # "The red and white flag", and "the Food and Drug Administration", but not "the US and".
        is_name = tags[max(index - 2, 0) : index + 3] == ["DT", "NNP", "CC", "NNP", "NNP"]
        is_name = is_name and not sentence.tokens[index - 1].text.isupper()
        return is_name or (before == "JJ" and tags[index + 1 : index + 2] == ["JJ"])
    if before in ("PRP", "WDT") or tag in ("PRP", "WDT"):
        return False
    return tag in _IN_A_CHUNK and (tag not in _OPENING or before == "DT")


def _head(sentence: Sentence, tags: list[str], start: int, end: int) -> int:
    """The last word, but a currency before its amount, and a person's name at its start."""
    if tags[end - 1] == "CD":
        return next((i for i in range(end - 1, start - 1, -1) if tags[i] in ("$", "NNP")), end - 1)
    is_title = sentence.tokens[start].text.lower().rstrip(".") in TITLES
    is_bare_name = all(tag in ("NNP", "HYPH") for tag in tags[start:end])
    return start if is_bare_name or (is_title and tags[end - 1] == "NNP") else end - 1


def _link(tags: list[str], chunks: list[_Chunk], index: int) -> str | None:
    """The relation of a chunk to the one before it, from the words between them."""
    earlier, chunk = chunks[index - 1 : index + 1]
    between = tags[earlier.end : chunk.start]
    if between == ["IN"]:
        return "nmod"
    if between in (["CC"], [",", "CC"]):
        return "conj"
    if between != [","] or tags[chunk.head] in ("WDT", "PRP"):
        return None
    for later in range(index + 1, len(chunks)):
        between = tags[chunks[later - 1].end : chunks[later].start]
        if between in (["CC"], [",", "CC"]):
            return "conj"
        if between != [","]:
            break
    # An apposition describes a name, or names a description, and is not a sentence's subject.
    has_name = (tags[earlier.head] == "NNP") != (tags[chunk.head] == "NNP")
    after = tags[chunk.end : chunk.end + 1]
    opens_the_sentence = index == 1 and tags[0] == "IN"
    is_subject = opens_the_sentence or (after and after[0][:2] in ("VB", "MD", "RB"))
    return "appos" if has_name and not is_subject else None
