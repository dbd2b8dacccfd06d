"""The base forms that an inflected word may have. The lexicon decides which of them exist."""

import re
from collections.abc import Iterator

# Each group is a base form, then its irregular forms.
_IRREGULAR_GROUPS = """
arise arose arisen, awake awoke awoken, bad worse worst, be am are is was were been being,
bear bore borne born, beat beaten, become became, befall befell befallen, beget begot begotten,
begin began begun, behold beheld, bend bent, beseech besought, bid bade bidden, bind bound,
bite bit bitten, bleed bled, blow blew blown, break broke broken, breed bred, bring brought,
build built, burn burnt, buy bought, catch caught, choose chose chosen, cleave cleft cloven,
cling clung, clothe clad, come came, creep crept, deal dealt, dig dug, dive dove,
do does did done, draw drew drawn, dream dreamt, drink drank drunk, drive drove driven,
dwell dwelt, eat ate eaten, fall fell fallen, far farther further, feed fed, feel felt,
fight fought, find found, flee fled, fling flung, fly flew flown, forbid forbade forbidden,
forget forgot forgotten, forgive forgave forgiven, forgo forwent forgone,
forsake forsook forsaken, freeze froze frozen, get got gotten, give gave given, go went gone,
good better best, grind ground, grow grew grown, hang hung, have has had, hear heard, hew hewn,
hide hid hidden, hold held, keep kept, kneel knelt, know knew known, lay laid, lead led,
lean leant, leap leapt, learn learnt, leave left, lend lent, lie lay lain, life lives, light lit,
lose lost, make made, mean meant, meet met, mow mown, partake partook partaken, pay paid,
plead pled, prove proven, rend rent, ride rode ridden, ring rang rung, rise rose risen, run ran,
saw sawn, say said, see saw seen, seek sought, sell sold, send sent, sew sewn, shake shook shaken,
shave shaven, shear shorn, shine shone, shoot shot, show shown, shrink shrank shrunk,
sing sang sung, sink sank sunk, sit sat, slay slew slain, sleep slept, slide slid, sling slung,
slink slunk, smell smelt, smite smote smitten, sneak snuck, sow sown, speak spoke spoken,
speed sped, spell spelt, spend spent, spill spilt, spin spun, spit spat, spoil spoilt,
spring sprang sprung, stand stood, steal stole stolen, stick stuck, sting stung,
stink stank stunk, strew strewn, stride strode stridden, strike struck stricken, string strung,
strive strove striven, swear swore sworn, sweep swept, swell swollen, swim swam swum, swing swung,
take took taken, teach taught, tear tore torn, tell told, think thought, throw threw thrown,
tread trod trodden, wake woke woken, wear wore worn, weave wove woven, weep wept, win won,
wind wound, wring wrung, write wrote written
"""
_IRREGULAR: dict[str, list[str]] = {}
for _base, *_forms in map(str.split, _IRREGULAR_GROUPS.split(",")):
    for _form in _forms:
        _IRREGULAR.setdefault(_form, []).append(_base)

_PREFIXES = ("fore", "inter", "mis", "out", "over", "pre", "re", "un", "under", "up", "with")
# A stem such as "hop" doubles its last letter, so "hoped" cannot come from it.
_MUST_DOUBLE = re.compile(r"(?:[^aeiou]*|s?qu)[aeiou][^aeiouwxy]")
# PropBank's letters for the word classes that take each ending.
_VOWEL_ENDINGS = {"ed": "v", "ing": "v", "er": "j", "est": "j"}
# A stem with one of these endings has most likely lost an "e".
_BEFORE_SILENT_E = ("at", "iz", "is", "yz", "ys", "v", "c", "gu", "br", "tr", "vr")
# British spelling doubles the "l" of an unstressed last syllable: "bevelled", "pedalled".
_DOUBLED_L = re.compile(r".*[aeiouy][^aeiouy]*(?<![sw])(?<!sp|sm|sh)ell|.*[aeiou].*[dinrv]all")
ANY_CLASS = ""


def base_forms(word: str) -> Iterator[tuple[str, str]]:
    """Each possible base of a lower-case word, with the word classes that could inflect so."""
    yield word, ANY_CLASS
    for prefix in ("", *_PREFIXES) if word.startswith(_PREFIXES) else ("",):
        if word.startswith(prefix):
            for base in _IRREGULAR.get(word.removeprefix(prefix), ()):
                yield prefix + base, ANY_CLASS
    for ending, classes in _VOWEL_ENDINGS.items():
        if word.endswith(ending) and len(word) > len(ending) + 1:
            for base in _bases_before_vowel(word.removesuffix(ending)):
                yield base, classes
    if word.endswith("s") and not word.endswith("ss") and len(word) > 2:
        yield word[:-1], "vn"
        if word.endswith("ies"):
            yield word[:-3] + "y", "vn"
        elif word.endswith(("ses", "xes", "zes", "ches", "shes", "oes")):
            yield word[:-2], "vn"
            if word.endswith("ses"):
                yield word[:-2] + "is", "n"
            if word[-3] == word[-4:-3]:
                yield word[:-3], "vn"


def guess_lemma(word: str, is_verb: bool) -> str:
    """A base form for a lower-case word that the lexicon lacks."""
    if is_verb:
        for ending in ("ed", "ing"):
            if word.endswith(ending) and len(word) > len(ending) + 2:
                stem = word.removesuffix(ending)
                return stem[:-1] if _DOUBLED_L.fullmatch(stem) else next(_bases_before_vowel(stem))
    plural = word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3
    return re.sub(r"ie$", "y", word[:-1]) if plural else word


def _bases_before_vowel(stem: str) -> Iterator[str]:
    """The base forms of a stem that has lost an ending such as "ed", the likeliest first."""
    if stem[-1] == stem[-2] and stem[-1] not in "aeiouflsz":
        yield stem[:-1]
    if stem.endswith("i"):
        yield stem[:-1] + "y"
    if stem.endswith(_BEFORE_SILENT_E) or _MUST_DOUBLE.fullmatch(stem):
        yield stem + "e"
    if not _MUST_DOUBLE.fullmatch(stem):
        yield stem
    yield stem + "e"
    if stem.endswith("ck") or (stem[-1] == stem[-2] and stem[-1] in "flsz"):
        yield stem[:-1]
    if stem.endswith("y"):
        yield stem[:-1] + "ie"
