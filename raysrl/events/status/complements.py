"""The stance of a clause that a word embeds, by that word's signature."""

from dataclasses import replace

from raysrl.core.annotation import Argument, Sentence
from raysrl.events.clauses import NUMBERED, Clause
from raysrl.events.status.regions import SUPPOSED, text_of
from raysrl.events.status.signatures import SIGNATURES, UNKNOWN, Signature, signature_of
from raysrl.events.status.sources import speaker_of
from raysrl.events.status.stance import Effect, Stance, affirmed, background, embedded

PREPOSITIONS = frozenset("about against as at for from in into of on over to with".split())
_VERDICTS = SIGNATURES["verdict"]
_WRITER = ("i", "we")
# "Cannot believe that" and "cannot deny that" grant their clause.
_UNDENIABLE = ("believe", "deny")
_SUPPOSING = ("suppose", "imagine", "assume", "pretend")
# The weight of words such as "declare" and "conclude", by which a writer commits to a clause.
_DECLARING = 0.9
_BINDING_THEMSELVES = ("responsible", "agree", "undertake", "promise", "commit", "covenant")
# What a party to a contract does to one of its terms.
_ACCEPTING = frozenset(
    "agree agrees acknowledge acknowledges understand understands covenant covenants".split()
)


def complement_types(clause: Clause, words: list[str], opener: str) -> tuple[str, ...]:
    """The columns of the table that may hold its signature, best first."""
    if clause.form == "infinitive":
        return ("to",)
    if clause.form == "gerund":
        preposition = opener if opener in PREPOSITIONS else words[clause.before]
        is_marked = preposition in PREPOSITIONS and preposition != "to"
        return (preposition, "ing") if is_marked else ("ing", "to")
    if opener == "that" or clause.first_verb < clause.anchor:
        return ("that",)
    return ("bare", "that") if clause.form == "base" else ("that", "bare")


def find_signature(
    types: tuple[str, ...], holder: Clause, words: list[str]
) -> tuple[Signature | None, int]:
    """The holder's signature, and the word that has it.

    A copula's is that of its other side: "it is *true* that", "the *plan* is to".
    """
    frame = holder.frame
    if frame.lemma == "be":
        for argument in reversed(holder.arguments):
            if argument.role in NUMBERED and argument.head is not None:
                for complement in types:
                    found = signature_of(complement, words[argument.head])
                    if found and argument.start not in holder.clausal:
                        return found, argument.head
                if argument.role == "ARG2" and argument.start not in holder.clausal:
                    return None, argument.head
        subject = holder.subject
        # "His defence is that" commits the writer to nothing, as "it is that" does.
        if types == ("that",) and subject and subject.start not in holder.clausal:
            is_empty = subject.text.lower() in ("it", "this", "that")
            if not is_empty:
                return None, frame.predicate if subject.head is None else subject.head
    for complement in types:
        if found := signature_of(complement, words[frame.predicate], frame):
            return found, frame.predicate
    return None, frame.predicate


def under_word(
    sentence: Sentence,
    words: list[str],
    signature: Signature | None,
    index: int,
    outer: Stance,
    holder: Clause | None,
) -> Stance:
    """The stance of the complement of the word at `index`, whose own stance is `outer`."""
    if words[index + 1 : index + 3] == ["not", "guilty"]:
        signature, outer = SIGNATURES["ing"]["deny"], affirmed(outer)
    elif (
        words[index] == "help"
        and outer.negated
        and "".join(words[index + 1 : index + 2])[-3:] == "ing"
    ):
        # "Could not help laughing" is to laugh.
        signature, outer = SIGNATURES["ing"]["manage"], affirmed(outer)
    effect = (signature or UNKNOWN)[outer.negated]
    speaker, first = None, index
    if holder is not None:
        subject = holder.subject or (holder.copula and holder.copula.subject)
        person = words[subject.start] if subject and subject.end - subject.start == 1 else ""
        if effect.status in ("required", "permitted") and _is_the_rule(
            holder, words[index], outer, effect
        ):
            outer = replace(outer, status="asserted")
        if outer.status == "required" and words[index] in _SUPPOSING and not holder.subject:
            outer, effect = background(holder.context), SUPPOSED
        if effect.subject_speaks or effect.survives:
            effect = _adjusted(effect, outer, holder, person)
        if effect.subject_speaks and outer.status == "asserted" and index == holder.frame.predicate:
            speaker = speaker_of(sentence, holder)
        negation = (holder.copula or holder).negation
        if negation is not None and 0 < index - negation <= 4:
            first = negation - (words[negation] in ("n't", "n’t") and negation > 0)
    if effect.status == "reported" or words[index] == "convicted":
        modifiers = [a.end - 1 for a in holder.arguments if a.role[3:4] == "M"] if holder else []
        for position in (index - 1, *modifiers):
            if position >= 0 and (verdict := _VERDICTS.get(words[position])):
                negated = verdict.affirmed.negated != effect.negated
                cue = text_of(sentence, min(position, index), max(position, index) + 1)
                return embedded(outer, verdict.affirmed._replace(negated=negated), cue)
    cue = sentence.tokens[index].text if first == index else text_of(sentence, first, index + 1)
    return embedded(outer, effect, cue, speaker)


def _adjusted(effect: Effect, outer: Stance, holder: Clause, person: str) -> Effect:
    """Allows for who the subject is: "I think", "I don't know that", "if you know that"."""
    is_present = (holder.copula or holder).form != "past"
    if holder.modal in ("can", "could") and outer.negated and holder.frame.lemma in _UNDENIABLE:
        return Effect("asserted", weight=0.7)
    if holder.modal in ("may", "might", "could") and effect.survives == {"uncertain"}:
        # "Did they discover that" takes it for granted, but "may discover that" does not.
        return effect._replace(survives=frozenset())
    if effect.subject_speaks and person in _WRITER:
        if effect.weight >= _DECLARING and is_present and not (holder.modal or outer.negated):
            return Effect("asserted", effect.negated, effect.weight)
        # The writer's own opinion is a hedge, and nobody else's word.
        return Effect("uncertain", effect.negated, min(1, effect.weight + 0.2))
    if effect.survives and is_present:
        if outer.negated and person == "i" and holder.frame.lemma in ("know", "see", "remember"):
            return Effect("uncertain", True, 0.3)
        if outer.status == "conditional" and person in ("you", *_WRITER):
            return effect._replace(survives=frozenset())
    if "uncertain" in effect.survives and outer.status == "conditional" and not is_present:
        return effect._replace(survives=frozenset({"conditional"}))
    return effect


def _is_the_rule(holder: Clause, word: str, outer: Stance, effect: Effect) -> bool:
    """True for "will need to" and "shall be entitled to", where the modal adds nothing."""
    # The frames may make "be" an event, with the same modal as its participle.
    above = holder.holder
    shares_modal = above is not None and above.modal_index == holder.modal_index
    if (above if above and shares_modal else holder).context.status != "asserted":
        return False
    if holder.modal == "shall":
        return word in ("entitled", "right", "free", "option")
    if holder.modal != "will" or outer.status != "planned" or effect.status != "required":
        return False
    is_passive = holder.subject is not None and holder.subject.role != "ARG0"
    return is_passive or holder.frame.lemma in ("need", "responsible", "be")


def bearer_of_duty(clause: Clause) -> Argument | None:
    """Who must act, where the verb's own frame lacks it: "*you* are responsible for paying"."""
    if not clause.verb:
        return _answerable_for(clause)
    first = clause.first_conjunct
    is_promised = first.governor and first.governor.frame.lemma in _BINDING_THEMSELVES
    holder = first.holder or (first.governor if is_promised else None)
    if not holder or clause.subject or clause.first_verb != clause.anchor:
        return None
    subject = holder.subject or (holder.copula and holder.copula.subject)
    if not subject or clause.form not in ("infinitive", "gerund") or subject.text.lower() == "it":
        return None
    is_bound = holder.frame.lemma in _BINDING_THEMSELVES or subject.role != "ARG0"
    return subject if is_bound else None


def _answerable_for(noun: Clause) -> Argument | None:
    """The "you" of "you are responsible for support and *maintenance*"."""
    holders = (holder for _, holder in noun.enclosing if holder.frame.lemma == "responsible")
    holder = next(holders, None)
    if holder is None:
        return None
    return holder.subject or (holder.copula.subject if holder.copula else None)


def accepts_a_term(holder: Clause, words: list[str]) -> bool:
    """True for "you agree that" and "the buyer agrees that", whose clause is itself the rule."""
    if words[holder.anchor] not in _ACCEPTING or not holder.subject:
        return False
    return words[holder.subject.start] == "you" or "shall" in words or "hereby" in words
