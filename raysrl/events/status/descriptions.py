"""The stance of nouns, adjectives and relative clauses, which a clause mentions and does not state.

What is definite is taken for granted: "will inspect *the* repair". What is not shares the stance of
its clause: "will make *a* repair".
"""

from dataclasses import replace

from raysrl.core.annotation import Argument, Sentence
from raysrl.events.clauses import HOLDING, Clause
from raysrl.events.status.complements import PREPOSITIONS, find_signature, under_word
from raysrl.events.status.modals import PARTIES
from raysrl.events.status.regions import INTENDED, SUPPOSED
from raysrl.events.status.signatures import SIGNATURES, signature_of
from raysrl.events.status.stance import FACT, Stance, affirmed, background, embedded

# These point at something that exists, even in a rule.
_KNOWN = frozenset("this these our my".split())
_POSSESSIVES = frozenset("his her its their your".split())
DEFINITE = _KNOWN | _POSSESSIVES | frozenset("the that those 's ’s ' ’".split())
# "Your" speaks to any reader, so "your request" may never be made.
_SPECIFIC = DEFINITE - {"your"}
_PERFORMING = frozenset(
    "begin carry complete conduct do file finish give hold issue launch make obtain perform "
    "provide send start submit take undergo undertake".split()
)
_ANY = frozenset("any anyone anybody anything whoever whatever whichever".split())
_GENERIC = ("a", "an", "each", "every")
_NOTHING = ("nothing", "nobody", "none", "no")
_UNREAL = _ANY | {"without"}
_ENDS_A_PHRASE = PREPOSITIONS | frozenset(
    "a an no some each every all such , ; : ( by without and or after before".split()
)
_OPENS_A_PHRASE = DEFINITE | _ANY | _ENDS_A_PHRASE
_MODIFIERS = SIGNATURES["modifier"]
# "Does not have the right to" denies the right, in spite of its "the".
POWERS = frozenset("right option authority power permission obligation duty ability".split())
_OCCURRING = frozenset({"take place", *"occur happen begin start last span continue".split()})
_NAMING = frozenset({"called", "named", "known", "termed", "titled"})
# Nouns that end as people's do.
_ACTS = ("murder", "merger", "takeover", "transfer", "offer", "order")
_RULES = ("required", "permitted")


def determiner_of(words: list[str], head: int, start: int = 0) -> str:
    """The word that opens the noun phrase, if it is among the five before its head."""
    for index in range(head, head - 6 if head - 5 > start else start - 1, -1):
        word = words[index]
        if word in _OPENS_A_PHRASE:
            # These may be a conjunction and a quotation mark instead.
            is_quote = word in ("'", "’") and words[index - 1][-1:] != "s"
            return "" if is_quote or (word == "that" and index == start) else word
    return ""


def is_after_any(words: list[str], clause: Clause) -> bool:
    """Whether it lies in a phrase such as "any loss that arises from misuse"."""
    for phrase, holder in clause.enclosing:
        start = phrase.start
        if "any" in words[start : min(start + 3, clause.anchor)] and start not in holder.clausal:
            return determiner_of(words, clause.anchor) not in _KNOWN
    return False


def of_noun(
    sentence: Sentence, words: list[str], clause: Clause, phrase: Argument | None, holder: Clause
) -> Stance:
    """For a noun or an adjective in the `phrase` of `holder`, or only near that clause."""
    outer, index = holder.stance or FACT, clause.anchor
    role, is_head = (phrase.role, phrase.head == index) if phrase else ("", False)
    is_object = is_head and role in HOLDING
    if (syntax := sentence.syntax) and outer is not FACT:
        # A name such as "the Campaign" is taken for granted, and "find it *unsafe*" is not.
        if syntax.tags[index] in ("NNP", "NNPS") and not is_object:
            return _unless_reported(outer)
        is_object = is_object or (role in HOLDING and syntax.relations[index] == "xcomp")
    may_be_complement = is_object or (role in HOLDING and words[index - 1] in ("and", "or"))
    if phrase and may_be_complement and role != "ARG0":
        found = _as_complement(sentence, words, clause, phrase, holder, outer)
        if found is not None:
            return found
    if is_head and role == "ARGM-PRP" and determiner_of(words, index) not in DEFINITE:
        return embedded(background(outer), INTENDED, "for" if "for" in words else None)
    if clause.frame.kind == "adjective" and words[index - 1] in ("when", "where", "whenever"):
        return embedded(background(outer), SUPPOSED, sentence.tokens[index - 1].text)
    if clause.frame.kind == "noun" and _is_sought(words, index):
        return embedded(background(outer), INTENDED, "for")
    if not is_object and (found := _after_a_noun(sentence, words, index, outer)):
        return found
    is_plain = outer is FACT and clause.negation is None
    if is_plain and _UNREAL.isdisjoint(words[index - 5 if index > 5 else 0 : index]):
        return FACT
    start = phrase.start if phrase else 0
    determiner = determiner_of(words, index, start)
    if is_head and words[start] == "without" and clause.negation is None:
        clause.negation = start
    if clause.negation is not None:
        return unless_denied(outer, words[clause.negation])
    if outer.status == "asserted" and not outer.negated:
        if determiner in _ANY:
            return embedded(outer, SUPPOSED, determiner)
        return FACT if outer.condition is None or determiner in _SPECIFIC else outer
    # The first noun of "export controls" names a kind of thing, and is no event of its own.
    is_compound = phrase is not None and phrase.head == index + 1 and clause.frame.kind == "noun"
    if determiner in _KNOWN or role == "ARGM-DIS":
        return _unless_reported(outer)
    if is_compound:
        return background(outer)
    if outer.status in _RULES:
        # What a rule only mentions is supposed, and is not itself required or allowed.
        if is_object and role == "ARG1" and holder.frame.lemma in _PERFORMING:
            return outer
        return embedded(Stance(condition=outer.condition), SUPPOSED, outer.cue)
    # "Will conduct the review" and "can make their inquiries" are about the event itself.
    is_done = (
        is_object
        and index > holder.anchor
        and not outer.negated
        and words[start] not in PREPOSITIONS
        and (holder.frame.lemma in _PERFORMING or determiner in _POSSESSIVES)
    )
    is_open = words[index] in POWERS or (determiner == "the" and _is_of_a_kind(sentence, index))
    # What belongs to a party in a rule is as open as that party: "with the user's *consent*".
    is_open = is_open or (determiner in ("'s", "’s") and _owner(words, index) in PARTIES)
    if determiner in _SPECIFIC and not (is_open or is_done):
        return background(outer)
    if outer.status != "asserted":
        return outer if is_object and outer.status != "reported" else affirmed(outer)
    # "Made no repair" and "did not get approval" deny the noun. "Smoking did not help" does not.
    if (
        determiner in _ANY
        or "no" in (determiner, phrase and words[start])
        or (is_object and index > holder.anchor)
    ):
        return outer
    return (
        FACT if holder.negation is not None else replace(outer, status="uncertain", negated=False)
    )


def _unless_reported(outer: Stance) -> Stance:
    """The stance of what exists whether or not a condition holds."""
    return affirmed(outer) if outer.status == "reported" else FACT


def _owner(words: list[str], noun: int) -> str:
    return next(words[i - 1] for i in range(noun, -1, -1) if words[i] in ("'s", "’s"))


def _is_of_a_kind(sentence: Sentence, noun: int) -> bool:
    """True for "the *sale* of land", which unlike "the sale of the farm" may never happen."""
    following = [token.text for token in sentence.tokens[noun + 1 : noun + 3]]
    is_followed = len(following) == 2 and following[0] == "of"
    return is_followed and following[1].islower() and following[1] not in DEFINITE


def _is_sought(words: list[str], noun: int) -> bool:
    """True for "paved the way for a *vote*"."""
    for start in range(max(noun - 4, 0), noun - 1):
        if words[start] == "for" and words[start + 1] in ("a", "an"):
            return _OPENS_A_PHRASE.isdisjoint(words[start + 2 : noun])
    return False


def _after_a_noun(sentence: Sentence, words: list[str], index: int, outer: Stance) -> Stance | None:
    """For "no evidence of *fraud*", where "evidence" has no frame."""
    start = index - 4 if index > 4 else 1
    for position in range(index - 1, start - 1, -1) if "of" in words[start:index] else ():
        if words[position] in DEFINITE and outer is FACT:
            break
        if words[position] == "of" and (signature := signature_of("of", words[position - 1])):
            return under_word(sentence, words, signature, position - 1, outer, None)
    return None


def unless_denied(outer: Stance, negation: str) -> Stance:
    """The context of a phrase with its own "no" or "without", which is still to be applied.

    In "may not sell it without asking", the asking is a condition, and is not itself banned.
    """
    if negation == "without" and (outer.negated or outer.status in _RULES):
        return embedded(background(outer), SUPPOSED, negation)
    return affirmed(outer)


def _as_complement(
    sentence: Sentence,
    words: list[str],
    clause: Clause,
    phrase: Argument,
    holder: Clause,
    outer: Stance,
) -> Stance | None:
    """For "accused of *theft*", "called it a *betrayal*" and "seems *unsafe*"."""
    opener = words[phrase.start]
    if clause.frame.kind == "adjective":
        signature, index = find_signature(("bare", "that"), holder, words)
        return under_word(sentence, words, signature, index, outer, holder) if signature else outer
    if sentence.syntax and sentence.syntax.relations[clause.anchor] == "xcomp":
        types: tuple[str, ...] = ("bare",)
    elif opener == "to":
        types = ("to_noun",)
    elif opener in PREPOSITIONS:
        types = (opener,) if holder.verb is holder.frame else (opener, "noun")
    elif (phrase.role == "ARG1" or phrase.start == holder.anchor + 1) and not holder.clausal:
        types = ("noun",)
    else:
        return None
    frame, word = holder.frame, words[clause.anchor]
    if determiner_of(words, clause.anchor) in ("a", "an"):
        types += ("a_noun",)
    for complement in types:
        if signature := signature_of(complement, words[frame.predicate], frame):
            # A person is no event, and "denied the claim" leaves the claim made.
            singular = word.removesuffix("s")
            is_person = singular.endswith(("er", "or")) and singular not in _ACTS
            is_saying = signature_of("that", word, clause.frame) is not None
            is_owned = words[clause.anchor - 1] in ("'s", "’s") and complement == "for"
            if is_person or is_owned or (is_saying and signature.affirmed.status == "reported"):
                return None
            if clause.negation is not None and clause.negation == holder.negation:
                clause.negation = None
            return under_word(sentence, words, signature, frame.predicate, outer, holder)
    return None


def under_modifier(sentence: Sentence, words: list[str], clause: Clause, outer: Stance) -> Stance:
    """For a noun after "alleged", "proposed" and the like, and a verb that says it took place."""
    noun = clause.anchor if clause.frame.kind == "noun" else None
    if clause.predicate in _OCCURRING and clause.subject and outer is FACT:
        noun = clause.subject.head
    if noun is None:
        return outer
    index = noun - 1
    if index > 0 and words[index] not in _MODIFIERS and words[index] not in _ENDS_A_PHRASE:
        index -= words[index] not in DEFINITE
    if index < 0 or words[index] not in _MODIFIERS:
        return outer
    # In "police reported thefts", the word is a verb with a subject.
    if any(holder.anchor == index and holder.subject for _, holder in clause.enclosing):
        return outer
    effect = _MODIFIERS[words[index]].affirmed
    return embedded(background(outer), effect, sentence.tokens[index].text)


def of_description(words: list[str], clause: Clause, head: int, outer: Stance) -> Stance:
    """For a relative clause or a participle that describes the noun at `head`."""
    if words[clause.anchor] in _NAMING and outer.status != "reported":
        return FACT
    determiner = determiner_of(words, head)
    # "Whoever *stole* it left" tells of a theft.
    is_past = outer is FACT and clause.form == "past" and determiner.endswith("ever")
    if determiner in _ANY and not is_past:
        return embedded(background(outer), SUPPOSED, determiner)
    if outer.status == "reported":
        return affirmed(outer)
    subject = words[clause.subject.start] if clause.subject else ""
    if subject in _NOTHING and clause.negation is None and outer.status != "conditional":
        return embedded(FACT, SUPPOSED, subject)
    if outer.status == "asserted" and not outer.negated and outer.condition is None:
        # "A person who *sells* it commits an offence" speaks of nobody in particular.
        is_anyone = words[0] in _GENERIC and head <= 2 and words[head] in PARTIES
        return (
            embedded(FACT, SUPPOSED, words[0]) if is_anyone and clause.form == "present" else FACT
        )
    is_aside = "," in words[head + 1 : clause.anchor][:3] or any(
        a.role[0] == "R" and words[a.start - 1] == "," for a in clause.arguments
    )
    is_finite_past = clause.form == "past" and any(a.role[0] == "R" for a in clause.arguments)
    if outer.status == "conditional":
        # "If they repair the pier that the storm *broke*" takes the damage for granted.
        is_known = is_finite_past and (is_aside or determiner in _SPECIFIC)
        return FACT if is_known else affirmed(outer)
    is_past_or_known = clause.form == "past" or outer.status in ("asserted", "planned")
    is_specific = determiner in DEFINITE and (
        is_finite_past or (is_past_or_known and outer.status not in _RULES)
    )
    is_earlier = words[clause.first_verb] == "had" and clause.first_verb < clause.anchor
    if (
        is_aside
        or is_specific
        or is_earlier
        or (is_finite_past and outer.status != "asserted" and determiner)
    ):
        return FACT
    if (
        outer.status == "asserted"
        and determiner != "no"
        and head < clause.anchor
        and is_finite_past
    ):
        return FACT
    return embedded(FACT, SUPPOSED, outer.cue)
