"""What a model's outputs stand for, learned from its training data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from raysrl.core.annotation import NUMBERED_ROLES, Frame, GoldSentence, Kind, base_role
from raysrl.models.batching.ratings import rated_properties
from raysrl.models.decoding.spans import PARTICLE
from raysrl.models.joint.outputs import coverage

_MIN_ROLE_COUNT = 8
_MIN_RATED_COUNT = 20
_MIN_BARE_COUNT, _MOST_EXCEPTIONS = 100, 0.02


@dataclass(frozen=True)
class Labels:
    """A model's labels. `also_rated` has rated (kind, role) pairs besides verbs' numbered roles.

    `usual_properties` held for most training pairs, and so are the majority baseline's answer.
    `bare_senses`, such as auxiliary "be", take no arguments, so the role stage skips them.
    `outputs` says which frames get each of the further outputs.
    """

    roles: Sequence[str]
    properties: Sequence[str]
    usual_properties: Sequence[str]
    also_rated: Sequence[Sequence[str]]
    heads_only: bool = False
    bare_senses: Sequence[str] = ()
    outputs: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)

    def is_rated(self, kind: Kind, role: str) -> bool:
        if kind == "verb" and base_role(role) in NUMBERED_ROLES:
            return bool(self.properties)
        return [kind, role] in self.also_rated


def collect_labels(training: Sequence[GoldSentence], rating_threshold: float) -> Labels:
    frames = [frame for gold in training for frame in gold.sentence.frames]
    counts = Counter(argument.role for frame in frames for argument in frame.arguments)
    # The dictionary's examples hold stray labels that running text never uses.
    in_text = {argument.role for f in frames if f.kind for argument in f.arguments} or set(counts)
    roles = {
        role
        for role in in_text
        if counts[role] >= _MIN_ROLE_COUNT or role in NUMBERED_ROLES or len(frames) < 1000
    }
    rated = Counter(
        (frame.kind, argument.role)
        for gold in training
        for pair in gold.rated_pairs
        for frame in gold.sentence.frames
        for argument in frame.arguments
        if frame.kind and (frame.predicate, argument.head) == (pair.predicate, pair.head)
    )
    properties, usual_properties = rated_properties(training, rating_threshold)
    return Labels(
        roles=[PARTICLE, *sorted(roles)],
        properties=properties,
        usual_properties=usual_properties,
        also_rated=sorted(
            [kind, role]
            for (kind, role), count in rated.items()
            if count >= _MIN_RATED_COUNT
            and not (kind == "verb" and base_role(role) in NUMBERED_ROLES)
        ),
        heads_only=not any(gold.marks_spans for gold in training),
        bare_senses=bare_senses(frames),
        outputs=coverage([gold.sentence.frames for gold in training]),
    )


def bare_senses(frames: Sequence[Frame], known: Sequence[str] = ()) -> list[str]:
    """The senses that take no arguments. The `known` stay, unless these frames give them some."""
    uses = Counter(frame.sense for frame in frames)
    filled = Counter(frame.sense for frame in frames if frame.arguments or frame.particles)
    common = {sense for sense, count in uses.items() if sense and count >= _MIN_BARE_COUNT}
    return sorted(
        sense
        for sense in {*common, *known}
        if filled[sense] <= _MOST_EXCEPTIONS * max(uses[sense], _MIN_BARE_COUNT)
    )
