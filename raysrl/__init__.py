"""English semantic role labelling: who did what to whom.

The names in `__all__` are the public interface. Every submodule is private.
"""

from raysrl.annotation import Argument, Document, Frame, Sentence, Token
from raysrl.api import load
from raysrl.errors import RaysrlError
from raysrl.inference.labeler import Labeler

__all__ = ["Argument", "Document", "Frame", "Labeler", "RaysrlError", "Sentence", "Token", "load"]
