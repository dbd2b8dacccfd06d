about: >
  Ways to learn from silver data. Each goes on from the starter for about 300,000 words,
  with the teacher's labels in the folder `silver`. All are scored on dev.
set:
  epochs: 1
  prune: 0
  train: {"ewt:train": 0.25, "frames:examples": 0.0125}
sizes:
  all: {seeds: 1}
systems:
  Mixed with gold: {recipe: student}
  Soft scores: {recipe: student, set: {silver.soft: true}}
  More gold instead:
    recipe: student
    set: {silver.data: [], epochs: 2, train: {"ewt:train": 0.6875, "frames:examples": 0.0344}}
  Silver first: {recipe: student, set: {silver.schedule: first}}
tests:
  dev: ewt:dev
tables:
  - title: Given the predicates
    columns:
      Span F1: dev/spans.f1
      On unseen senses: dev/subsets.unseen.spans.f1
      Sense accuracy: dev/senses.accuracy
