"""From what the stages found for a predicate to its Frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from raysrl.annotation import Argument, Frame, Kind, Sentence, argument_over
from raysrl.decoding.spans import PARTICLE, Span
from raysrl.lexicon import Lexicon, find_roleset, role_definition
from raysrl.models.contract import ProtoRoles
from raysrl.models.joint.inputs import Query
from raysrl.models.joint.spec import JointSpec
from raysrl.text.inflection import guess_lemma


@dataclass(slots=True)
class Predicate:
    """A frame in the making. `spans` count from the start of the query."""

    sentence: int
    word: int
    kind: Kind
    score: float
    query: Query
    spans: Sequence[Span] = ()
    proto_roles: dict[int, ProtoRoles] = field(default_factory=dict)


def frame_of(
    found: Predicate,
    sentence: Sentence,
    shift: int,
    spec: JointSpec,
    lexicon: Lexicon | None,
) -> Frame:
    """`shift` is the word of the sentence at which the query starts."""
    inventory, confidence = spec.inventory, spec.confidence
    word, sense = sentence.tokens[found.word].text, inventory.senses[found.query.sense]
    roleset = find_roleset(lexicon, sense, found.kind) if lexicon else None
    particles: list[int] = []
    arguments: list[Argument] = []
    for role, start, end, head, score in found.spans:
        if role == PARTICLE:
            particles += range(start + shift, end + shift)
            continue
        if confidence:
            score = confidence.argument(score, end - start, found.score)
            has_no_base = role.startswith("C-") and all(a.role != role[2:] for a in arguments)
            if score < spec.config.argument_floor or has_no_base:
                continue
        chances, ratings = found.proto_roles.get(head, (None, None))
        arguments.append(
            argument_over(
                sentence,
                role,
                start + shift,
                end + shift,
                head + shift,
                definition=role_definition(roleset, role) if lexicon else None,
                score=score,
                proto_roles=chances,
                proto_ratings=ratings,
            )
        )
    return Frame(
        predicate=found.word,
        particles=tuple(particles),
        lemma=inventory.lemma_of(word, found.query.sense, found.kind)
        or guess_lemma(word.lower(), found.kind in ("verb", "auxiliary")),
        sense=sense,
        kind=found.kind,
        definition=roleset.definition if roleset else None,
        score=confidence.frame(found.score) if confidence else found.score,
        arguments=tuple(arguments),
    )
