"""The context of a clause, by how it is attached: alone, as a complement, or as an adjunct."""

from dataclasses import replace

from raysrl.core.annotation import Argument, Sentence
from raysrl.events import arcs
from raysrl.events.clauses import HOLDING, NON_FINITE, Clause, describes, is_head_of
from raysrl.events.participants.tree import VERBS, Tree
from raysrl.events.status import descriptions
from raysrl.events.status.adjuncts import TIMES, of_adjunct
from raysrl.events.status.complements import (
    PREPOSITIONS,
    accepts_a_term,
    complement_types,
    find_signature,
    under_word,
)
from raysrl.events.status.regions import INTENDED, OPEN, SUPPOSED, text_of
from raysrl.events.status.signatures import Signature, signature_of
from raysrl.events.status.stance import FACT, Effect, Stance, affirmed, background, embedded

_ORDERED = Effect("required", weight=0.6)
# In a sentence longer than this, a bare word with no arguments is seldom an order.
_SHORT = 30
_WH_WORDS = frozenset("who whom whose what which why when where how".split())
_BEFORE_AN_ORDER = frozenset({*',;:.)(-–—•*"“', "so", "and", "but", "or"})
_BEFORE_A_GERUND = ("difficulty", "trouble", "problem", "problems")
_BEFORE_A_WISH = ("god", "lord", "heaven", "long")
_BEFORE_A_SETTING = ("in", "on", "under")
_PROMISING = ("agree", "agrees", "covenant", "covenants")
_RANKS = frozenset("first second third last only youngest oldest".split())
_ADVERBIAL = TIMES | {"by", "through", "because", "since", "although", "though", "without"}


def of_main_clause(sentence: Sentence, words: list[str], clause: Clause, outer: Stance) -> Stance:
    """A statement, a question, an order or a heading."""
    is_asked = "?" in words[-2:] and ":" not in words[clause.anchor :]
    if is_asked and not _is_taken_for_granted(words, clause):
        return embedded(outer, OPEN, "?")
    if clause.form == "infinitive":
        return embedded(outer, INTENDED, "to" if words[clause.before] == "to" else None)
    if clause.form in ("gerund", "none"):
        is_named = descriptions.determiner_of(words, clause.anchor) in descriptions.DEFINITE
        return outer if is_named or clause.negation is not None else embedded(outer, OPEN, None)
    if words[:2] == ["not", "that"]:
        return embedded(outer, OPEN, text_of(sentence, 0, 2))
    if clause.form == "base" and not clause.modal and words[clause.before] in _BEFORE_A_WISH:
        return embedded(outer, INTENDED, sentence.tokens[clause.anchor].text)
    if clause.form != "past" and _is_imperative(sentence, words, clause):
        if _is_a_stray_name(sentence, clause):
            return embedded(outer, OPEN, None)
        return embedded(outer, _ORDERED, sentence.tokens[clause.anchor].text)
    if not clause.modal and not clause.subject and words[clause.before] == ")":
        # The item of a list, such as "(b) breaks the law", hangs on an earlier sentence.
        return embedded(outer, OPEN, None)
    if words[0] in _BEFORE_A_SETTING and clause.form != "past" and "," in words[2:7]:
        comma = words.index(",", 2)
        if setting := signature_of("setting", words[comma - 1]):
            return embedded(outer, setting.affirmed, text_of(sentence, 0, comma))
    if clause.form == "present" and not clause.modal and "next" in words:
        for argument in clause.arguments:
            if argument.role == "ARGM-TMP" and words[argument.start] == "next":
                return embedded(outer, INTENDED, argument.text) if " " in argument.text else outer
    return outer


def _is_a_stray_name(sentence: Sentence, clause: Clause) -> bool:
    """True for an unknown word that the frames take for a verb, and the parse does not."""
    syntax = sentence.syntax
    return bool(syntax and not clause.frame.sense and syntax.tags[clause.anchor] not in VERBS)


def _is_taken_for_granted(words: list[str], clause: Clause) -> bool:
    """ "Why did it fall?" takes the fall for granted, and "how do I pay?" does not."""
    start = min([clause.anchor, *(argument.start for argument in clause.arguments)])
    asks_for_detail = not _WH_WORDS.isdisjoint((*words[:2], *words[start : start + 2]))
    if not asks_for_detail or words[0] in ("do", "does", "did", "is", "are", "was", "were"):
        return False
    if clause.form == "base":
        return clause.modal is not None or not {"did", "does"}.isdisjoint(words[: clause.anchor])
    return clause.form != "infinitive"


def _is_imperative(sentence: Sentence, words: list[str], clause: Clause) -> bool:
    if clause.form != "base" and words[clause.first_verb] != "do":
        return False
    if clause.modal or words[clause.anchor] in ("thank", "hope", "love"):
        return False
    if "please" in words[clause.before + 1 : clause.anchor]:
        return True
    if clause.subject and words[clause.before] not in (":", "."):
        return False
    if (syntax := sentence.syntax) and clause.before >= 0:
        is_present = syntax.tags[clause.anchor] == "VBP"
        if is_present or syntax.relations[clause.anchor] == "acl:relcl":
            return False
    if clause.before < 2 or words[clause.before] in _BEFORE_AN_ORDER:
        return clause.before < 2 or bool(clause.arguments) or len(words) < _SHORT
    # With other words before it, the frames have missed its subject, unless a modifier ends there.
    return any(argument.end == clause.before + 1 for argument in clause.arguments)


def is_a_promise(clause: Clause, words: list[str]) -> bool:
    """True for the "will" of "you agree that you will pay"."""
    subject = clause.subject
    if subject is None or "that" not in words:
        return False
    party = words[subject.end - 1]
    is_a_contract = party == "you" or "shall" in words or "hereby" in words
    return is_a_contract and any(
        words[index] in _PROMISING and party in words[max(index - 3, 0) : index]
        for index in range(subject.start)
    )


def of_inner_clause(
    sentence: Sentence, words: list[str], clause: Clause, phrase: Argument | None, holder: Clause
) -> Stance:
    """`holder` has its stance. `phrase` is its argument that holds the clause, if any does."""
    outer = holder.stance or FACT
    head = -1 if phrase is None else phrase.start if phrase.head is None else phrase.head
    if clause.form == "gerund" and clause.before == holder.anchor and holder.frame.lemma != "be":
        # Straight after its verb, a gerund is a complement, whatever role the frames give it.
        signature, index = find_signature(("ing",), holder, words)
        if signature:
            return under_word(sentence, words, signature, index, outer, holder)
    is_head = phrase is not None and is_head_of(clause, phrase)
    is_on_a_noun = sentence.syntax and sentence.syntax.relations[clause.anchor] == "acl"
    may_follow_a_word = not is_head or (is_on_a_noun and phrase and phrase.role not in HOLDING)
    if may_follow_a_word and (found := _after_word(sentence, words, clause, holder)):
        return found
    if phrase is None:
        if clause.form in NON_FINITE:
            return _unattached(sentence, words, clause, holder)
        head = (clause.subject.head if clause.subject else None) or clause.anchor
        return descriptions.of_description(words, clause, head, outer)
    if not is_head:
        if describes(clause, phrase) and clause.form != "infinitive":
            if _only_gives_a_use(words, holder) and clause.form not in NON_FINITE:
                outer = FACT
            elif phrase.role == "ARG2" and holder.frame.lemma != "be":
                outer = _of_portrayal(sentence, words, phrase, holder) or outer
            return descriptions.of_description(words, clause, _described(clause, head), outer)
        is_joined = words[clause.before] in ("and", "or")
        # In "need you to agree", the frames may take the subject for the head.
        has_subject = clause.subject is not None and clause.subject.start == phrase.start
        is_whole = has_subject and clause.form == "infinitive" and phrase.role == "ARG1"
        is_whole = is_whole and find_signature(("to",), holder, words)[0] is not None
        if (
            clause.form in NON_FINITE
            and clause.before > phrase.start
            and not (is_joined or is_whole)
        ):
            return of_adjunct(sentence, words, clause, clause.before, holder)
        if _is_in_a_noun_phrase(words, clause, phrase, holder):
            return descriptions.of_description(words, clause, min(head, clause.anchor), outer)
    opener = words[phrase.start]
    if phrase.role not in HOLDING or (opener in _ADVERBIAL and phrase.start > holder.anchor):
        return of_adjunct(sentence, words, clause, phrase.start, holder)
    return _of_complement(sentence, words, clause, phrase, holder)


def _of_portrayal(
    sentence: Sentence, words: list[str], phrase: Argument, holder: Clause
) -> Stance | None:
    """For all of the phrase in "portrayed him *as a liar who cheated*"."""
    complement = "as" if words[phrase.start] == "as" else "bare"
    signature, index = find_signature((complement,), holder, words)
    if signature is None or signature.affirmed.status != "reported":
        return None
    return under_word(sentence, words, signature, index, holder.stance or FACT, holder)


def _only_gives_a_use(words: list[str], clause: Clause) -> bool:
    """True for "has a tool for *making* a cable that lasts", which takes the cable for granted."""
    is_use = clause.form == "gerund" and words[clause.before] == "for"
    return is_use and clause.governor is not None and clause.governor.stance is FACT


def _unattached(sentence: Sentence, words: list[str], clause: Clause, holder: Clause) -> Stance:
    """For an infinitive or a gerund that no argument holds. `holder` is the nearest verb."""
    if clause.form == "infinitive" and not holder.clausal and holder.anchor < clause.anchor:
        signature, index = find_signature(("to",), holder, words)
        if (
            signature
            and holder.frame.lemma not in ("be", "have")
            and "," not in words[index : clause.anchor]
        ):
            return under_word(sentence, words, signature, index, holder.stance or FACT, holder)
    return of_adjunct(sentence, words, clause, max(clause.before, 0), holder)


def _is_in_a_noun_phrase(
    words: list[str], clause: Clause, phrase: Argument, holder: Clause
) -> bool:
    """For a clause that is not the phrase's head. What is said may have any word as its head."""
    if (clause.form == "past" and not clause.subject) or not clause.arguments:
        return True
    if phrase.role not in HOLDING or phrase.start in holder.clausal:
        return False
    if words[phrase.start] == "that" or clause.form in NON_FINITE:
        return False
    signature, _ = find_signature(("that",), holder, words)
    return signature is None or signature.affirmed.status not in ("reported", "uncertain")


def _described(clause: Clause, head: int) -> int:
    """The noun that it describes, which may lie deeper in the phrase than the phrase's head."""
    for argument in clause.arguments:
        if argument.role[0] == "R":
            for other in clause.arguments:
                if other.role == argument.role[2:] and other.head is not None:
                    return other.head
    return head


def _of_complement(
    sentence: Sentence, words: list[str], clause: Clause, phrase: Argument, holder: Clause
) -> Stance:
    outer, opener = holder.stance or FACT, words[phrase.start]
    if clause.first_verb == holder.anchor:
        # The frames have taken its auxiliary for a copula.
        return outer
    types = complement_types(clause, words, opener)
    signature, index = find_signature(types, holder, words)
    is_quoted = signature and signature.affirmed.status == "reported"
    asks = opener in _WH_WORDS or (
        opener in PREPOSITIONS and words[phrase.start + 1 :][:1] == ["how"]
    )
    if asks and not (is_quoted and phrase.start < holder.anchor):
        if clause.form == "infinitive":
            return embedded(background(outer), OPEN, sentence.tokens[phrase.start].text)
        # To ask who did it, or how, takes it for done.
        if clause.form == "past":
            return background(outer)
        return descriptions.of_description(words, clause, phrase.start, outer)
    if (
        clause.form == "gerund"
        and phrase.end <= holder.anchor
        and opener not in PREPOSITIONS
        and (not signature or holder.frame.lemma == "be" or phrase.role == "ARG0")
    ):
        # "Selling it cost him dear" tells of a sale. "Selling it is easy" only supposes one.
        is_past = (holder.copula or holder).form == "past"
        return background(outer) if is_past else embedded(background(outer), SUPPOSED, None)
    if types[-1] != "to" and "that" in types and accepts_a_term(holder, words):
        return affirmed(outer)
    if signature is None and clause.form == "infinitive":
        signature, index = find_signature(("result",), holder, words)
    if (
        signature is None
        and clause.form == "infinitive"
        and holder.verb is holder.frame
        and holder.frame.lemma != "be"
        and any(a.role == "ARG1" != phrase.role for a in holder.arguments)
    ):
        # Beside an object, an infinitive mostly gives a purpose: "raised money to build it".
        outer = FACT if holder.is_duty else outer
        return embedded(outer, INTENDED, sentence.tokens[clause.before].text)
    return under_word(sentence, words, signature, index, outer, holder)


def _after_word(
    sentence: Sentence, words: list[str], clause: Clause, holder: Clause
) -> Stance | None:
    """For the complement of a word whose frame lacks it, or that has none: "no evidence that"."""
    if clause.form in NON_FINITE:
        marker = clause.before
    else:
        marker = min(clause.anchor, clause.arguments[0].start if clause.arguments else 0) - 1
        if words[marker] != "that" and sentence.syntax:
            node = arcs.node_of(sentence.syntax, clause)
            marker = Tree(sentence).child(node, "mark", 0, node) or -1
        if marker < 1 or words[marker] != "that":
            return None
    has_marker = marker > 0 and (words[marker] in PREPOSITIONS or words[marker] == "that")
    index = marker - has_marker
    index -= index > 0 and words[index] == "not"
    if words[marker] == "that" and sentence.syntax:
        # The noun may lie further off: "a *rumour* spread through the town that".
        node = arcs.node_of(sentence.syntax, clause)
        parent, relation = sentence.syntax.parents[node], sentence.syntax.relations[node]
        is_known = parent >= 0 and signature_of("that", words[parent]) is not None
        if relation == "acl" and parent < index and (is_known or words[index] == ","):
            index = parent
        elif relation == "acl:relcl" and not signature_of("that", words[index]):
            return None
        elif relation == "acl:relcl" and parent > marker and holder.is_duty:
            # In "must ensure that the code you *write* is safe", writing is no duty.
            return embedded(FACT, SUPPOSED, None)
    elif clause.form == "infinitive" and sentence.syntax:
        # So may the noun of "the *power* of the state to tax".
        parent = sentence.syntax.parents[clause.anchor]
        if 0 <= parent < index and words[parent + 1] == "of" and signature_of("to", words[parent]):
            index = parent
    has_marker = has_marker or (clause.form == "gerund" and words[index] in _BEFORE_A_GERUND)
    if index < 0 or not has_marker or words[index] in ("and", "but", "or", ",", ";"):
        return None
    if words[index] == "order" and words[index - 1] == "in":
        return None
    if clause.form == "infinitive" and not _RANKS.isdisjoint(words[max(index - 3, 0) : index]):
        # "The first woman to win" won, but "the first attempt to win" may have failed.
        is_a_doer = not signature_of("to", words[index])
        if is_a_doer:
            return holder.stance or FACT
    outer, is_holder = holder.stance or FACT, index == holder.frame.predicate
    frame = holder.frame if is_holder else None
    types = complement_types(clause, words, words[marker])
    signature = signature_of(types[0], words[index], frame)
    if signature is None and len(types) > 1:
        signature = signature_of(types[1], words[index], frame)
    if signature is None and clause.form in NON_FINITE:
        return None
    if not is_holder:
        # "Denied responsibility for": the holder acts on the word, and the word on the clause.
        is_object = any(a.role == "ARG1" and a.head == index for a in holder.arguments)
        if is_object and (first := signature_of("noun", words[holder.anchor], holder.frame)):
            outer = under_word(sentence, words, first, holder.anchor, outer, holder)
            if outer.status == "reported":
                return outer
        determiner = descriptions.determiner_of(words, index)
        if determiner in descriptions.DEFINITE and words[index] not in descriptions.POWERS:
            outer = background(outer)
        elif determiner == "no" or words[index - 1] in ("little", "not"):
            outer = replace(outer, negated=True)
        is_purpose = signature and signature.affirmed.status == "planned"
        if outer.status == "required" and (is_purpose or words[index] == "necessary"):
            # In "must not impose measures to *restrict* it", the purpose is no duty.
            outer = FACT
            signature = Signature(INTENDED, INTENDED)
    return under_word(sentence, words, signature, index, outer, holder if is_holder else None)
