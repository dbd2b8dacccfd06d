"""Gives a word's British and American spellings the same key, to look either up in a lexicon."""

import re

# Each rule turns a British spelling into the American one. A rule may also make a non-word of a
# word with one spelling, "advize" of "advise". That is harmless, since keys are only compared, but
# no rule may turn one word into another, "four" into "for". Patterns begin with a literal, which
# lets a search skip ahead.
_RULES = {
    r"practis(?=e|ing)": "practic",
    r"is(?<=[a-z]{3}is)(?=e[dr]?\b|ing|ation|able|ement)": "iz",
    r"ys(?=e[dr]?\b|ing|able)": "yz",
    r"our(?<=[a-z]{2}our)(?<!flour)(?<!scour)": "or",
    r"re(?<=[a-z]{2}[btgv]re)(?<!timbre)(?<!\bentre)\b": "er",
    r"red(?<=[a-z]{2}[btgv]red)(?<!hatred)\b": "ered",
    r"ring(?<=[a-z][nu][tv]ring)\b": "ering",
    r"rab(?<=euvrab)": "erab",
    r"ll(?:(?<=ell)|(?<=[a-z]{3}all)|(?<=iall)|(?<=ooll)|(?<=quill))"
    r"(?=ing|e[dnr]|or|ous|ation|i[sz])": "l",
    r"ll(?:(?<=fulfill)|(?<=[ns]still)|(?<=distill)|(?<=enroll)|(?<=extoll)|(?<=appall)"
    r"|(?<=enthrall)|(?<=install)|(?=ful))": "l",
    r"enc(?:(?<=[ef]fenc)|(?<=pretenc)|(?<=\blicenc)|(?<=[ebn]licenc))": "ens",
    r"ae(?=[a-z]{2})": "e",
    r"oe(?=uv|dem|stro|soph|t[aiu][lds]|lia|opath|a\b)": "e",
    r"ogue(?<=[a-z]{2}ogue)\b": "og",
    r"oguing": "oging",
    r"e(?<=[kmtvz]e)(?=able)|e(?<=dge)(?=ment)|e(?<=age)(?=ing)": "",
    r"xion(?<=[nl]exion)": "ction",
}
# Stems that follow no rule.
_STEMS = {
    "artefact": "artifact",
    "baulk": "balk",
    "behov": "behoov",
    "cheque": "check",
    "cosy": "cozy",
    "despatch": "dispatch",
    "draught": "draft",
    "enquir": "inquir",
    "gaol": "jail",
    "gramme": "gram",
    "grey": "gray",
    "moul": "mol",
    "moustach": "mustach",
    "plough": "plow",
    "sceptic": "skeptic",
    "speciality": "specialty",
    "sulph": "sulf",
    "syphon": "siphon",
}
_PATTERNS = [(re.compile(british), american) for british, american in _RULES.items()]
_ANY_RULE = re.compile("|".join([*_RULES, *_STEMS]))


def spelling_key(words: str) -> str:
    """The key of a lower-case word, or of each in a list with one to a line.

    A word with two spellings has the American one as its key, but for "fulfil" and its like.
    """
    if not _ANY_RULE.search(words):
        return words
    for pattern, american in _PATTERNS:
        words = pattern.sub(american, words)
    for british, american in _STEMS.items():
        words = words.replace(british, american)
    return words
