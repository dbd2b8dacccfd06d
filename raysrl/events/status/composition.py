"""Gives each clause its stance: first its context, from the clause around it, then its words."""

from collections.abc import Container, Sequence, Set
from dataclasses import replace

from raysrl.core.annotation import Argument, Sentence
from raysrl.events import arcs
from raysrl.events.clauses import Clause
from raysrl.events.coordination import is_an_alternative
from raysrl.events.status import contexts
from raysrl.events.status.complements import accepts_a_term
from raysrl.events.status.descriptions import is_after_any, of_noun, under_modifier
from raysrl.events.status.governors import governors_of
from raysrl.events.status.modals import reading_of
from raysrl.events.status.quotations import QUOTATION_MARKS, QuotedSentence
from raysrl.events.status.regions import OPEN, OPENING_WORDS, SUPPOSED, Region, regions_of, text_of
from raysrl.events.status.signatures import SIGNATURES
from raysrl.events.status.sources import (
    SOURCE_WORDS,
    Source,
    asides_of,
    quotations_of,
    rest_of_report,
    sources_of,
)
from raysrl.events.status.stance import (
    FACT,
    Effect,
    Stance,
    background,
    embedded,
    flipped,
    modified,
)

_MODALS, _ADVERBS = SIGNATURES["modal"], SIGNATURES["adverb"]
_MODIFIERS = frozenset(SIGNATURES["modifier"])
STANCE_WORDS = OPENING_WORDS | SOURCE_WORDS | QUOTATION_MARKS | _MODIFIERS | {"?", "any", "or"}
_UNSETTLING = _MODIFIERS | {"?", "next", "or"}
_REPORTED = Effect("reported", weight=0.85)
_UNSURE = Stance("uncertain", weight=0.4)
# Clauses nested deeper than this are uncertain.
_MOST_DEPTH = 100
# A rating under this overrules an assertion that no word accounts for.
_DOUBTED = -0.15
# "Nearly doubled" gives an amount, where "nearly fell" denies the fall.
_AMOUNTS = frozenset("be double triple quadruple halve equal match finish complete".split())


def set_stances(
    clauses: list[Clause], sentence: Sentence, words: list[str], signs: Set[str]
) -> None:
    """Call `grammar.read_clauses` first. `signs` has the sentence's `STANCE_WORDS`."""
    composer = _Composer(clauses, sentence, words, signs)
    last = len(words) - 1
    is_plain = not (composer.regions or composer.sources) and _UNSETTLING.isdisjoint(signs)
    for clause in clauses:
        if clause.stance is None:
            # The commonest case needs none of the rules.
            if is_plain and not clause.enclosing and _is_a_plain_statement(clause):
                clause.stance = FACT
            else:
                composer.compose(clause)
        has_that = clause.anchor < last and words[clause.anchor + 1] == "that"
        if has_that and clause.stance is FACT and not accepts_a_term(clause, words):
            composer.sources = [*composer.sources, *rest_of_report(sentence, words, clause)]


def _is_a_plain_statement(clause: Clause) -> bool:
    """True for a main verb with a subject, a tense, and no word that qualifies it."""
    if clause.modal or clause.adverbs or clause.negation is not None:
        return False
    subject, rating = clause.subject, clause.frame.factuality
    if subject is None or clause.conjunct_of or (rating is not None and rating < _DOUBTED):
        return False
    return subject.start == 0 and clause.form in ("past", "present") and clause.verb is clause.frame


def _depending_on(region: Region, stance: Stance) -> Stance:
    """Adds a condition to any that the stance has."""
    if region.text in (stance.condition or ""):
        return stance
    condition = f"{stance.condition}; {region.text}" if stance.condition else region.text
    cue = stance.cue or region.cue
    return Stance(stance.status, stance.negated, stance.weight, cue, stance.speaker, condition)


class _Composer:
    """Composes one sentence's clauses, each after the one that governs it."""

    __slots__ = (
        "clauses",
        "dependents",
        "has_any",
        "has_modifiers",
        "has_or",
        "regions",
        "sentence",
        "sources",
        "waiting",
        "words",
    )

    def __init__(
        self, clauses: list[Clause], sentence: Sentence, words: list[str], signs: Set[str]
    ) -> None:
        self.clauses, self.sentence, self.words = clauses, sentence, words
        self.regions: Sequence[Region] = ()
        self.dependents: Container[Clause] = ()
        self.sources: Sequence[Source] = ()
        self.has_modifiers, self.has_any, self.has_or = False, "any" in signs, "or" in signs
        if signs:
            self.has_modifiers = not _MODIFIERS.isdisjoint(signs)
            if not OPENING_WORDS.isdisjoint(signs):
                self.regions = regions_of(sentence, words, clauses, signs)
                self.dependents = {c for region in self.regions for c in region.dependents}
            if not SOURCE_WORDS.isdisjoint(signs):
                self.sources = sources_of(sentence, words, clauses)
        if sentence.syntax and "parataxis" in sentence.syntax.relations:
            self.sources = [*self.sources, *asides_of(sentence, sentence.syntax, words, clauses)]
        if isinstance(sentence, QuotedSentence) or not QUOTATION_MARKS.isdisjoint(signs):
            self.sources = [*self.sources, *quotations_of(sentence)]
        # The clauses that wait for an outer one. Frames may hold each other in a circle.
        self.waiting: list[Clause] = []

    def compose(self, clause: Clause) -> None:
        if len(self.waiting) > _MOST_DEPTH:
            clause.stance = _UNSURE
            return
        self.waiting.append(clause)
        copula = None if clause.verb else clause.copula or self._parsed_copula(clause)
        if copula and self._is_composed(copula):
            clause.context, stance, is_doubted = copula.context, copula.stance or FACT, False
            clause.modal = clause.modal or copula.modal
            if copula.negation is None and clause.negation is not None:
                stance = self._negated(stance, clause.negation)
        else:
            stance = clause.context = self._context(clause)
            if (
                stance is FACT
                and self.has_or
                and is_an_alternative(self.sentence, self.words, clause)
            ):
                stance = embedded(FACT, OPEN, "or")
            if (
                clause in self.dependents
                or clause.adverbs
                or clause.modal
                or clause.negation is not None
            ):
                stance = self._with_own_words(clause, stance)
            rating = clause.frame.factuality
            is_doubted = rating is not None and rating < _DOUBTED and not clause.clausal
        if self.has_modifiers:
            stance = under_modifier(self.sentence, self.words, clause, stance)
        if is_doubted and stance is FACT:
            stance = embedded(FACT, OPEN, None)
        clause.stance = stance
        self.waiting.pop()

    def _parsed_copula(self, clause: Clause) -> Clause | None:
        """The copula of an adjective that the frames do not make the head: "not *clear* enough"."""
        syntax = self.sentence.syntax
        if syntax is None or clause.frame.kind != "adjective":
            return None
        return arcs.clause_at(syntax, self.clauses, clause.anchor)

    def _is_composed(self, clause: Clause) -> bool:
        """Composes it first if need be. False if it is itself waiting."""
        if clause.stance is None:
            if clause in self.waiting:
                return False
            self.compose(clause)
        return True

    def _context(self, clause: Clause) -> Stance:
        first = clause.conjunct_of
        region = self._region(clause) if self.regions else None
        is_joined = first and (not self.regions or self._is_in_step(clause, first, region))
        if first and is_joined and self._is_composed(first):
            context = first.context
            if context.condition is None and first.stance and first.stance.condition:
                return replace(context, condition=first.stance.condition)
            return context
        if not clause.verb and not region and (shared := self._of_first_noun(clause)):
            return shared
        phrase, holder = self._governor(clause)
        if region and not (holder and region.start <= holder.anchor < region.end):
            outer = background(holder.context) if holder else FACT
            outer = self._attributed(clause, outer)
            return embedded(outer, region.effect, region.cue)
        if holder is None:
            outer = self._attributed(clause, FACT) if self.sources else FACT
            return contexts.of_main_clause(self.sentence, self.words, clause, outer)
        context_of = contexts.of_inner_clause if clause.verb else of_noun
        context = context_of(self.sentence, self.words, clause, phrase, holder)
        if context.status != "asserted":
            return context
        if self.has_any and is_after_any(self.words, clause):
            return embedded(background(context), SUPPOSED, "any")
        if self.sources and holder.context.status == "asserted":
            return self._attributed(clause, context)
        return context

    def _of_first_noun(self, clause: Clause) -> Stance | None:
        """In "prevents theft, *loss* or damage", later nouns share what qualifies the first."""
        syntax, anchor = self.sentence.syntax, clause.anchor
        if syntax is None or syntax.relations[anchor] != "conj":
            return None
        if self.words[anchor - 1] not in (",", "and", "or"):
            return None
        first = next((c for c in self.clauses if c.anchor == syntax.parents[anchor]), None)
        if first is None or first.verb or not self._is_composed(first) or first.stance is FACT:
            return None
        return first.stance if clause.negation is None else None

    def _governor(self, clause: Clause) -> tuple[Argument | None, Clause | None]:
        """The clause around this one, with the argument that holds it, if any does."""
        for phrase, holder in governors_of(self.sentence, self.words, self.clauses, clause):
            if holder.stance or self._is_composed(holder):
                clause.governor = holder
                return phrase, holder
        return None, None

    def _region(self, clause: Clause) -> Region | None:
        for region in reversed(self.regions):
            if region.start <= clause.anchor < region.end:
                return region
        return None

    def _is_in_step(self, clause: Clause, first: Clause, region: Region | None) -> bool:
        """Whether two conjuncts lie in one region, or at least share a subject that does."""
        earlier = self._region(first)
        if earlier and not region and clause.subject:
            return earlier.start <= clause.subject.start < earlier.end
        return earlier is region

    def _attributed(self, clause: Clause, outer: Stance) -> Stance:
        """Reported, if it lies in someone's words. A term in quotation marks is no report."""
        for source in self.sources:
            # A short quotation is a term or a title.
            is_clause = not source.may_be_a_term or source.end - source.start > (
                4 if clause.verb else 9
            )
            if is_clause and source.start <= clause.anchor < source.end:
                return modified(outer, _REPORTED, source.cue, source.speaker)
        return outer

    def _with_own_words(self, clause: Clause, stance: Stance) -> Stance:
        """Applies the clause's condition, adverbs, modal and negation, in that order."""
        sentence, words, negation = self.sentence, self.words, clause.negation
        is_counterfactual = False
        for region in self.regions:
            if clause in region.dependents:
                is_counterfactual = is_counterfactual or region.is_counterfactual
                stance = _depending_on(region, stance)
        for index in clause.adverbs:
            effect = _ADVERBS[words[index]].affirmed
            is_amount = not clause.verb or clause.verb.lemma in _AMOUNTS or negation is not None
            if not (effect.negated and is_amount):
                stance = modified(stance, effect, sentence.tokens[index].text)
        if clause.modal and (reading := reading_of(clause, words, is_counterfactual)):
            return self._under_modal(clause, stance, reading, is_counterfactual)
        if negation is not None:
            return self._negated(stance, negation)
        return stance

    def _under_modal(
        self, clause: Clause, stance: Stance, reading: str, is_counterfactual: bool
    ) -> Stance:
        if reading == "will" and contexts.is_a_promise(clause, self.words):
            reading = "shall"
        elif reading == "would" and is_counterfactual:
            reading = "would_have"
        effect = _MODALS.get(reading, _MODALS["might"])[clause.negation is not None]
        start, end = clause.modal_index, clause.modal_index + 1
        if clause.negation == end or " " in (clause.modal or ""):
            end += 1
        is_one_word = end == start + 1 or end > len(self.words)
        cue = (
            self.sentence.tokens[start].text if is_one_word else text_of(self.sentence, start, end)
        )
        stance = modified(stance, effect, cue)
        return replace(stance, is_settled=True) if is_counterfactual else stance

    def _negated(self, stance: Stance, index: int) -> Stance:
        cue = stance.cue
        if stance.status == "asserted" and not stance.condition:
            start = index - (self.words[index] in ("n't", "n’t") and index > 0)
            cue = text_of(self.sentence, start, index + 1)
        return flipped(stance, cue)
