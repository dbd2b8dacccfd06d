"""The annotation types, for gold and predictions alike.

Ranges are half-open. Character offsets count code points of the whole document.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

Kind = Literal["verb", "auxiliary", "noun", "adjective"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, slots=True)
class Token:
    """A word or punctuation mark, with its character offsets."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Argument:
    """A span that plays a role for a predicate. `start`, `end` and `head` index tokens.

    Predictions always have a head; only gold that marks none leaves it None.
    """

    role: str
    definition: str | None = None
    start: int
    end: int
    head: int | None
    text: str
    char_start: int
    char_end: int
    score: float = 1.0
    proto_roles: Mapping[str, float] | None = None
    proto_ratings: Mapping[str, float] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Frame:
    """A predicate with its sense and arguments. `predicate` and `particles` index tokens.

    Predictions always have a kind and a lemma; gold that marks none has None and "".
    `factuality` runs from -1, surely did not happen, to 1, surely did.
    """

    predicate: int
    particles: tuple[int, ...] = ()
    lemma: str
    sense: str | None
    kind: Kind | None
    definition: str | None = None
    score: float = 1.0
    arguments: tuple[Argument, ...] = ()
    factuality: float | None = None


# The fields of a Frame that hold a number from one of a model's further outputs.
FRAME_OUTPUTS = ("factuality",)
# "Be", "have", "do" and "get" before another verb. Any other "auxiliary" is a copula, so a verb.
HELPER_SENSES = frozenset({"be.03", "do.01", "get.03", "have.01", "have.02"})


@dataclass(frozen=True, slots=True)
class Syntax:
    """A dependency parse. Per token: its Penn tag, its parent's index, and their UD relation.

    A root has the parent -1. Markup is in no tree: it has -1, and "" for its tag and relation.
    """

    tags: tuple[str, ...]
    parents: tuple[int, ...]
    relations: tuple[str, ...]


# The third-person pronouns, each with its subject form.
PRONOUNS = {
    **dict.fromkeys(("he", "him", "his", "himself"), "he"),
    **dict.fromkeys(("she", "her", "hers", "herself"), "she"),
    **dict.fromkeys(("it", "its", "itself"), "it"),
    **dict.fromkeys(("they", "them", "their", "theirs", "themselves"), "they"),
}


@dataclass(frozen=True, slots=True)
class Reference:
    """The name or noun that the pronoun at `token` stands for, and the chance that it does."""

    token: int
    text: str
    char_start: int
    char_end: int
    score: float


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens, and a frame for each predicate among them. Text that is not `english` has none.

    `syntax` is None, and `references` empty, unless the model has those stages.
    """

    text: str
    start: int
    end: int
    tokens: tuple[Token, ...]
    frames: tuple[Frame, ...] = ()
    english: bool = True
    syntax: Syntax | None = None
    references: tuple[Reference, ...] = ()


class Distributions(NamedTuple):
    """A teacher's likeliest answers in one sentence, each with its probability last.

    The others' probabilities are too small to store. Words count from the sentence's start.
    """

    kinds: Sequence[tuple[int, str, float]] = ()  # A word, as a predicate of that kind.
    senses: Sequence[tuple[int, str, float]] = ()  # A predicate, with that sense.
    spans: Sequence[tuple[int, str, int, int, float]] = ()  # A predicate, a role, start and end.


@dataclass(frozen=True, slots=True)
class RatedPair:
    """Mean proto-role ratings, from 1 to 5, of one word as an argument of another.

    `span` is the rated argument's, where no frame gives it. Only a teacher gives `probabilities`.
    """

    predicate: int
    head: int
    ratings: Mapping[str, float]
    span: tuple[int, int] | None = None
    probabilities: Mapping[str, float] | None = None


@dataclass(frozen=True, slots=True)
class GoldSyntax(Syntax):
    """A treebank's tree, with each word's subject and object, or -1, if it marks them.

    They come from enhanced dependencies, which reach through control, coordination and relatives.
    """

    subjects: tuple[int, ...] = ()
    objects: tuple[int, ...] = ()


class Mention(NamedTuple):
    """Tokens that refer to an `entity`, which is numbered within the document."""

    entity: int
    start: int
    end: int
    head: int | None = None
    is_person: bool | None = None


# Which mentions a document marks. With "some", an unmarked pronoun is unknown. With "choice", they
# are one pronoun and two names, of which at most one has the pronoun's entity.
MarkedMentions = Literal["none", "some", "all", "choice"]


@dataclass(frozen=True, slots=True, kw_only=True)
class GoldSentence:
    """A sentence with what was annotated on it. What is absent is unknown, not negative."""

    document: str
    sentence: Sentence
    marks_every_predicate: bool = True
    # Without spans, each argument covers its head alone.
    marks_spans: bool = True
    # Where a filter has dropped some, a word outside the arguments may yet belong to one.
    marks_every_argument: bool = True
    rated_pairs: tuple[RatedPair, ...] = ()
    syntax: GoldSyntax | None = None
    mentions: tuple[Mention, ...] = ()
    marks_mentions: MarkedMentions = "none"
    # A model labelled it, and each score is that label's weight in training, or 0 to mask it.
    is_silver: bool = False
    distributions: Distributions | None = None


def corrected_kind(kind: Kind | None, sense: str | None) -> Kind | None:
    """The kind, with a copula as a verb. Treebanks, and early models, call it an auxiliary."""
    is_copula = kind == "auxiliary" and sense is not None and sense not in HELPER_SENSES
    return "verb" if is_copula else kind


def words_of(sentence: Sentence) -> list[str]:
    return [token.text for token in sentence.tokens]


def sentence_from_words(words: Sequence[str], spaces: Iterable[bool] | None = None) -> Sentence:
    """Lay words out as text. `spaces` says whether one follows each word; by default it does."""
    tokens, parts, offset = [], [], 0
    for word, space in zip(words, [True] * len(words) if spaces is None else spaces, strict=True):
        tokens.append(Token(word, offset, offset + len(word)))
        parts.append(word + " " * space)
        offset += len(parts[-1])
    end = tokens[-1].end if tokens else 0
    return Sentence("".join(parts)[:end], 0, end, tuple(tokens))


def with_frames(sentence: Sentence, frames: Iterable[Frame]) -> Sentence:
    return replace(sentence, frames=tuple(frames))


def argument_over(
    sentence: Sentence,
    role: str,
    start: int,
    end: int,
    head: int | None,
    *,
    definition: str | None = None,
    score: float = 1.0,
    proto_roles: Mapping[str, float] | None = None,
    proto_ratings: Mapping[str, float] | None = None,
) -> Argument:
    """The argument over tokens `start` to `end`, with its text and offsets filled in."""
    char_start, char_end = sentence.tokens[start].start, sentence.tokens[end - 1].end
    return Argument(
        role=role,
        definition=definition,
        start=start,
        end=end,
        head=head,
        text=sentence.text[char_start - sentence.start : char_end - sentence.start],
        char_start=char_start,
        char_end=char_end,
        score=score,
        proto_roles=proto_roles,
        proto_ratings=proto_ratings,
    )


NUMBERED_ROLES = tuple(f"ARG{number}" for number in range(7))


def base_role(role: str) -> str:
    """`ARG1` for `ARG1`, its continuation `C-ARG1` and its reference `R-ARG1`."""
    return role.removeprefix("R-").removeprefix("C-")
