"""The context of a clause that modifies another."""

from raysrl.core.annotation import Sentence
from raysrl.events.clauses import Clause
from raysrl.events.status import descriptions
from raysrl.events.status.regions import INTENDED, OPEN, SUPPOSED, text_of
from raysrl.events.status.signatures import signature_of
from raysrl.events.status.stance import FACT, Effect, Stance, affirmed, background, embedded

_FALSE = Effect("asserted", negated=True, weight=0.9)
_CASES = ("when", "whenever", "once", "until", "wherever")
# What these come "before" may never happen.
_CUTTING_SHORT = frozenset(
    "stop halt catch arrest intercept kill die destroy defuse foil thwart interrupt leave flee "
    "escape quit resign withdraw cancel abandon end rescue".split()
)
# After these, a gerund is the complement of some word, and no circumstance.
_COMPLEMENTING = frozenset("of about against toward towards".split())
TIMES = frozenset("when whenever after before once until till while where wherever".split())


def of_adjunct(
    sentence: Sentence, words: list[str], clause: Clause, start: int, holder: Clause
) -> Stance:
    """For a clause that gives a purpose, a time, a reason or a manner. It opens at `start`."""
    outer, opener = holder.stance or FACT, words[start]
    pair = " ".join(words[start : start + 2])
    if clause.negation is not None and words[clause.negation] == "without":
        return descriptions.unless_denied(outer, "without")
    if pair in ("instead of", "rather than") or words[max(start - 1, 0)] in ("instead", "rather"):
        return embedded(
            affirmed(outer), _FALSE, pair if opener in ("instead", "rather") else opener
        )
    if clause.form == "infinitive" or pair in ("so that", "in order") or opener == "lest":
        if pair == "only to" or (start and words[start - 1] == "only" and holder.form == "past"):
            return affirmed(outer)
        result = signature_of("result", words[holder.anchor], holder.frame)
        if result and opener == "to" and start > holder.anchor:
            return embedded(outer, result[outer.negated], sentence.tokens[start].text)
        if "too" in words[max(clause.before - 3, 0) : clause.before]:
            return embedded(affirmed(outer), _FALSE._replace(negated=not outer.negated), "too")
        first = clause.before if clause.form == "infinitive" else start
        cue = text_of(sentence, first, min(first + 1 + (opener == "so"), len(words)))
        return embedded(background(outer), INTENDED, cue)
    if opener == "before" and holder.frame.lemma in _CUTTING_SHORT:
        return embedded(background(outer), OPEN, sentence.tokens[start].text)
    is_real = outer.status == "asserted" and outer.condition is None
    if clause.form == "gerund" or (clause.form == "past" and not clause.subject):
        if opener in _COMPLEMENTING and words[start - 1] != "because":
            return embedded(affirmed(outer), OPEN, sentence.tokens[start].text)
        if opener == "for" and holder.form != "past":
            return embedded(background(outer), INTENDED, opener)
        if opener == "by" and start < holder.anchor and holder.form != "past":
            return embedded(background(outer), SUPPOSED, sentence.tokens[start].text)
        if opener in (*_CASES, "before") and holder.form != "past":
            return embedded(background(outer), SUPPOSED, sentence.tokens[start].text)
        if is_real:
            return embedded(FACT, OPEN, outer.cue) if outer.negated and opener == "by" else FACT
        if outer.status in ("required", "permitted") or opener in TIMES:
            return embedded(background(outer), SUPPOSED, outer.cue)
        return affirmed(outer)
    # "When" before a present tense supposes a case.
    # At the start of a sentence, "while" grants a fact instead.
    is_time = opener in TIMES and (opener, start) != ("while", 0)
    if is_time and clause.form != "past" and (not is_real or opener in _CASES):
        return embedded(background(outer), SUPPOSED, sentence.tokens[start].text)
    return background(holder.context)
