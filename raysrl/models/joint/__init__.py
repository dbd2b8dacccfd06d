"""The production model: one encoder pass per sentence, a light layer per predicate."""
