"""The tags and relations that the parser gives. Stored weights depend on their order."""

TAGS = (
    *("CC", "CD", "DT", "EX", "FW", "IN", "JJ", "JJR", "JJS", "LS", "MD", "NN", "NNP", "NNPS"),
    *("NNS", "PDT", "POS", "PRP", "PRP$", "RB", "RBR", "RBS", "RP", "SYM", "TO", "UH", "VB"),
    *("VBD", "VBG", "VBN", "VBP", "VBZ", "WDT", "WP", "WP$", "WRB", "ADD", "AFX", "HYPH", "NFP"),
    *("$", "''", "``", ",", "-LRB-", "-RRB-", ".", ":"),
)
RELATIONS = (
    *("root", "nsubj", "nsubj:pass", "csubj", "csubj:pass", "obj", "iobj", "ccomp", "xcomp"),
    *("obl", "obl:unmarked", "vocative", "expl", "dislocated", "advcl", "advmod", "discourse"),
    *("aux", "aux:pass", "cop", "mark", "nmod", "nmod:poss", "nmod:unmarked", "appos", "nummod"),
    *("acl", "acl:relcl", "amod", "det", "det:predet", "case", "conj", "cc", "cc:preconj"),
    *("fixed", "flat", "compound", "compound:prt", "list", "parataxis", "orphan", "goeswith"),
    *("reparandum", "punct", "dep"),
)
TAG_CODES = {tag: code for code, tag in enumerate(TAGS)}
RELATION_CODES = {relation: code for code, relation in enumerate(RELATIONS)}
# The treebanks name these differently.
_RENAMED = {
    **dict.fromkeys(("obl:tmod", "obl:npmod"), "obl:unmarked"),
    **dict.fromkeys(("nmod:tmod", "nmod:npmod"), "nmod:unmarked"),
    "advcl:relcl": "acl:relcl",
    "nmod:desc": "compound",
}


def common_relation(relation: str) -> str:
    """The name that `RELATIONS` has for a treebank's relation, if it has one."""
    return relation if relation in RELATIONS else _RENAMED.get(relation, relation.partition(":")[0])
