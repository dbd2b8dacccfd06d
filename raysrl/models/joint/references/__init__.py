"""The stages that link each third-person pronoun to the name or noun that it stands for."""
