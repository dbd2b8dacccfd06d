"""English semantic role labelling: who did what to whom.

The names in `__all__` are public, as are those of the modules in `compat`. All else is private.
"""

from raysrl.api import load
from raysrl.core.annotation import Argument, Frame, Reference, Sentence, Syntax, Token
from raysrl.core.errors import RaysrlError
from raysrl.corpus import search
from raysrl.document import Document
from raysrl.events import Event, Participant, Triple
from raysrl.inference.labeler import Labeler

__all__ = [
    "Argument",
    "Document",
    "Event",
    "Frame",
    "Labeler",
    "Participant",
    "RaysrlError",
    "Reference",
    "Sentence",
    "Syntax",
    "Token",
    "Triple",
    "load",
    "search",
]
