"""Closed classes of English words, in lower case."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PREPOSITIONS = word_set(
    "about above across against along among around at behind below beside between beyond by "
    "despite during for from in inside into like near of on onto over per than through throughout "
    "to toward towards under unlike upon via with within without"
)
# A sentence, a heading or a list's item seldom ends with one of these.
LINKING_WORDS = PREPOSITIONS | word_set(
    "'s a after although an and are as because been before being but can could had has have his "
    "if is its may might must my nor or our shall should since that the their though unless until "
    "was were when where whether which while who whom whose will would your"
)
# With a capital letter, these begin a sentence and are seldom part of a name.
OPENING_WORDS = LINKING_WORDS - {"may", "will"} | word_set(
    "additionally again all almost also another any anyone both consequently did do does each "
    "earlier either even eventually every everyone everything few finally furthermore he hence "
    "her here how however i indeed instead it just later let many maybe meanwhile moreover most "
    "much neither nevertheless next no nobody none not nothing now often once one only other "
    "others otherwise perhaps please several she similarly so some someone something sometimes "
    "soon still such thank thanks then there therefore these they this those thus today together "
    "tomorrow two unfortunately we what why yes yesterday yet you"
)
# With a capital letter and before a lower-case word, these begin a sentence even after no stop.
SURE_OPENING_WORDS = word_set("if it our please the there these they this we")
# Common in English, and rare as words of other languages.
ENGLISH_WORDS = word_set(
    "'ll 'm 're 've about after all and any are at be because been before between but by can "
    "could did does from get going got had has have her here him his how if into is it its just "
    "know like many more much my n't need not of only other our out please she should some such "
    "than thank thanks that the their them then there these they think this those through to too "
    "until up very we were what when where which while who why with would you your"
)
# Common in other languages that use the Latin script, and rare in English.
FOREIGN_WORDS = word_set(
    "aan aber adalah ainsi algo alla als auch aucun auf aunque aus aussi aux avait avec bei bir "
    "bis cada ce ces cet cette che comme como cu cuando dalam dann dans das dass dat dem denn "
    "depuis des desde diese dieser donde durch een ein eine einem einen einer eines ella elle "
    "ellos els em en entre er es eso est esta este esto et ett faire fue gegen gli haben hasta "
    "hatte hatten het ich ihr ihre ihren il ils ist je jest kann kein keine keinen leur leurs lo "
    "mais mehr mit mucho muy nach nada nel nicht nie niet noch nous nur och oder og ohne ont para "
    "pas pero por porque que qui sa schon se sehr sein seine seinen seiner ses sich sie sind "
    "sobre som sont sous sur sus tidak todo todos tous tout toute uma una und une uno uns unter "
    "untuk viel vom voor vor vous waren weil wenn wer werden wie wir wird wurde wurden y yang "
    "zijn zu zum zur zwei zwischen"
)
# English words that keep their accents, and so are no sign of another language.
LOANWORDS = word_set(
    "açaí appliqué attaché béarnaise béchamel brûlée café canapé château cliché communiqué "
    "consommé coupé crème crêpe crudité débâcle début déglacé décor déjà détente doppelgänger "
    "éclair élite émigré entrée exposé façade fête fiancé fiancée flambé fraîche frappé gâteau "
    "glacé gruyère habañero jalapeño maître mâché matinée mêlée naïve naïveté née niçoise passé "
    "pâté pâtisserie piña piñata première protégé protégée provençal purée ragù résumé risqué rôle "
    "rosé sauté séance señor smörgåsbord soirée soufflé touché über velouté voilà"
)
NAME_PARTICLES = word_set(
    "al da de del della den der di die dos du el la las le les los un van von"
)
# A letter or number after one of these names a thing, and is no initial or list mark.
NUMBERED_THINGS = word_set(
    "annex appendix block building category chapter class complex exhibit factor fig. figure form "
    "gate grade group hepatitis letter level model option page panel part phase plan point "
    "receptor room schedule section series size stage step table terminal type unit vector version "
    "vitamin war zone"
)
SPEECH_VERBS = word_set(
    "added adds announced answered answers asked asks barked began begged bellowed blurted "
    "breathed called calls challenged cheered chuckled commanded complained continued countered "
    "cried cries declared demanded demands echoed enquired exclaimed exclaims explained gasped "
    "giggled groaned growled grumbled hissed hollered howled inquired insisted interrupted joked "
    "laughed moaned mumbled murmured mused muttered objected offered ordered persisted pleaded "
    "pressed prompted protested queried questioned quipped recalled remarked repeated replied "
    "replies responded retorted roared said says scoffed screamed screams shouted shouts shrieked "
    "sighed snapped snarled sneered sobbed squealed stammered suggested teased texted thought "
    "thundered told tweeted urged ventured wailed wanted warned whined whispered whispers wondered "
    "wonders writes wrote yelled yells"
)

# Abbreviations, by what may follow them within a sentence. First, anything.
TITLES = word_set(
    "adm atty brig capt cmdr col cpl det dr drs fr gen gov hon insp lt maj messrs mlle mme mr mrs "
    "ms mt pres prof profs pvt rep reps rev sen sens sgt supt"
)
CONNECTIVES = word_set("a.k.a approx cf e.g eg esp excl i.e ie incl p.s viz vs w.r.t")
# A number or a label.
REFERENCES = word_set(
    "abs alg appx apr assoc aug ca ch chap chr cir cl cor ct dec dept eq eqn eqns eqs ext feb "
    "figs fol jan jul jun lem nos nov nr oct para paras pg pp ps pt pts refs secs sep sept stat "
    "subsec supp suppl tbl tel thm ver vol vols"
)
# The same, but these are words too.
REFERENCE_WORDS = word_set(
    "app art cent def ed est ex exp fed fig fri mar max min mon no op par prop ref reg rev sat "
    "sec sect sun tab thu thur thurs tue tues wed"
)
# A word in lower case or a name: a sentence ends only before an opening word.
MODIFIERS = word_set(
    "al ariz ave blvd bros calif colo conn doz fl fla ft govt hwy intl jr lb lbs mich minn natl "
    "neb nev okla oz pkg qt rd sq sr st ste tbs tbsp tenn tex tsp univ vt wis"
)
# A word in lower case: a sentence ends before most capitals.
ENDINGS = word_set("a.m assn co corp esq etc ibid inc ltd p.m ph.d pty")
# A word in lower case or a number. At the end of a sentence, the full stop is not theirs.
SHORT_FORMS = word_set(
    "avg cm eds hr hrs kg km mg mi mins misc ml mm mo resp sp spp subsp var wk wks yd yds yr yrs"
)
ABBREVIATIONS = (
    TITLES | CONNECTIVES | REFERENCES | REFERENCE_WORDS | MODIFIERS | ENDINGS | SHORT_FORMS
)
