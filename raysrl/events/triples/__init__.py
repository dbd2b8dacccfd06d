"""Triples: one subject, relation and object for each fact, in the words of the text."""
