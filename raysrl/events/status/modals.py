"""Chooses between the readings of a modal verb, such as permission and possibility for "may"."""

from raysrl.events.clauses import Clause

# Subjects that rules are written for.
PARTIES = frozenset(
    "you party parties buyer seller tenant landlord lessee lessor licensee licensor contractor "
    "subcontractor supplier vendor purchaser customer client user member employee employer "
    "borrower lender applicant student visitor guest passenger resident owner holder shareholder "
    "subscriber recipient participant candidate developer administrator person individual anyone "
    "everyone court judge plaintiff defendant petitioner respondent secretary congress "
    "commission committee board trustee insurer staff".split()
)
# Words that mark a sentence as a rule.
_LEGAL_WORDS = frozenset(
    "agreement terms license licence notice consent discretion shall section clause permission "
    "contract pursuant hereunder herein thereof statute policy policies rule rules provided "
    "written applicable account request law approval lease".split()
)
# What one is given leave to do, and so what "may" rarely guesses at.
_PERMITTED_ACTS = frozenset(
    "terminate cancel sublet assign appeal copy modify reproduce distribute redistribute disclose "
    "revoke suspend renew amend inspect audit deduct withhold waive submit enter park smoke borrow "
    "proceed designate delegate elect opt request".split()
)
# What happens to one, and so what nobody is given leave to do.
_UNCHOSEN = frozenset(
    "be have need want wish like know think believe feel seem appear become get find notice "
    "see hear experience develop suffer die lose fail cause lead result occur happen "
    "include contain vary differ depend affect increase decrease reduce improve help work "
    "require mean realize recall remember recognize understand wonder encounter receive "
    "exist survive last change arise involve show reflect prevent indicate explain come "
    "fall rise grow spread face win matter agree prefer take prove sound look respond incur "
    "expect constitute associate relate apply support diagnose detect inherit reach cure "
    "identify".split()
)
_WANTING = frozenset({"like", "love", "prefer", "say", "think", "guess", "appreciate", "seem"})
_HAVE = frozenset({"have", "'ve", "’ve"})


def reading_of(clause: Clause, words: list[str], is_counterfactual: bool) -> str | None:
    """The modal's name in the table of signatures, or None if it is only politeness."""
    assert clause.modal
    modal, lemma = clause.modal, (clause.verb or clause.frame).lemma
    if modal == "will":
        return modal
    first = clause.first_conjunct
    # In "may not be sold or exported", the first verb decides for both.
    leader = first if first.modal_index == clause.modal_index else clause
    # In "should have paid and left", the second verb shares the "have" of the first.
    group = (
        clause.conjunct_of if clause.first_verb == clause.anchor and clause.conjunct_of else clause
    )
    is_perfect = not _HAVE.isdisjoint(
        words[max(group.first_verb, 0) : group.anchor] if group.verb else ()
    )
    if is_perfect and modal == "must" and _subject_word(clause, words) in PARTIES:
        # In a rule, "must have paid" is a duty, and no guess.
        return "must_have" if _LEGAL_WORDS.isdisjoint(words) else modal
    if is_perfect and modal in ("would", "should", "ought", "must"):
        return "should_have" if modal == "ought" else f"{modal}_have"
    if is_perfect and modal in ("may", "might", "could", "can"):
        # "If he had run, he could not have won" denies the win, as "could not" always does.
        return "would_have" if is_counterfactual and clause.negation is None else modal
    if words[max(clause.modal_index - 2, 0) : clause.modal_index] == ["may", "or"]:
        return modal
    if modal in ("may", "can") and _is_about_permission(leader, words):
        return f"{modal}_permit"
    if modal == "would" and lemma in _WANTING and _subject_word(clause, words) in ("i", "we"):
        return None
    if modal == "shall" and _subject_word(clause, words) == "i":
        return "will"
    if modal == "have to" and words[clause.modal_index] == "had":
        return "had_to"
    if modal == "have to" and words[clause.modal_index - 1] in ("will", "would", "may", "might"):
        return reading if (reading := words[clause.modal_index - 1]) != "will" else "have_to"
    return modal.replace(" ", "_")


def _is_about_permission(clause: Clause, words: list[str]) -> bool:
    subject, lemma = _subject_word(clause, words), (clause.verb or clause.frame).lemma
    is_party = subject in PARTIES or subject.removesuffix("s") in PARTIES
    is_rule = not _LEGAL_WORDS.isdisjoint(words)
    if lemma in _UNCHOSEN:
        is_chosen = is_party or words[clause.anchor - 1] == "be"
        return is_chosen and is_rule and lemma in ("have", "change", "apply", "take", "require")
    if clause.modal == "can":
        return is_party and (clause.negation is None or is_rule or lemma in _PERMITTED_ACTS)
    if is_party or is_rule or lemma in _PERMITTED_ACTS or "only" in words:
        return True
    is_passive = words[clause.anchor - 1] == "be" and words[clause.anchor][-3:] != "ing"
    is_act = is_passive or any(argument.role == "ARG0" for argument in clause.arguments)
    return subject == "we" or (clause.negation is not None and is_act and subject != "this")


def _subject_word(clause: Clause, words: list[str]) -> str:
    subject = clause.subject
    return "" if subject is None else words[subject.head or subject.start]
