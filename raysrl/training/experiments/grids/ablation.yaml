about: >
  What definitions and the frames' examples each give the starter recipe, and what it loses on a
  genre that it never saw. Runs are short and unpruned, and use gold data alone.
set:
  epochs: 4
  prune: 0
sizes:
  all: {seeds: 1}
systems:
  Starter: {recipe: starter}
  Without definitions: {recipe: starter, set: {model.definitions: false}}
  Without the examples: {recipe: starter, set: {train: ewt:train}}
  Without reviews:
    recipe: starter
    set: {train: {"ewt:train:-reviews": 1, "frames:examples": 0.15}, dev: "ewt:dev:-reviews"}
tests:
  all: ewt:test
  reviews: ewt:test:reviews
  others: ewt:test:-reviews
tables:
  - title: Given the predicates
    columns:
      Span F1: all/spans.f1
      On unseen senses: all/subsets.unseen.spans.f1
      Sense accuracy: all/senses.accuracy
      Span F1 on reviews: reviews/spans.f1
      On the other genres: others/spans.f1
