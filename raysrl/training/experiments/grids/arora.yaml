about: >
  Arora et al. on the English Web Treebank's predicates that have proto-role ratings. The paper has
  SPR1 and GloVe, where this has 14 other properties and BERT's input table, so compare the gaps
  between systems, and not the levels. A property holds at a mean rating above 2.
sizes:
  all: {seeds: 2}
systems:
  Proto-roles alone: {recipe: arora-sprl}
  Roles alone: {recipe: arora-srl}
  Both: {recipe: arora-mtl}
  Both + gold spans and heads: {recipe: arora-mtl-gold}
  Both + gold + sentence: {recipe: arora-mtl-gold, set: {model.sentence_vector: mean}}
  Both + gold + sentence + transfer: {recipe: arora-mtl-transfer}
  Both + predicted + sentence + transfer: {recipe: arora-mtl-transfer-predicted}
  BERT logistic regression: {recipe: arora-bert-logistic}
  BERT proto-roles alone: {recipe: arora-bert-sprl}
  BERT roles alone: {recipe: arora-bert-srl}
  BERT both: {recipe: arora-bert-mtl}
  BERT both + sentence: {recipe: arora-bert-mtl-sentence}
  BERT both + predicted + sentence: {recipe: arora-bert-mtl-predicted}
  BERT both with the LSTM: {recipe: arora-mtl, set: {model.embeddings: contextual}}
  joint:
    recipe: starter
    set:
      train: ewt:train:rated
      dev: ewt:dev:rated
      epochs: 6
      batch_words: 300
      prune: 0
      model.rating_threshold: 2.001
tests:
  test: ewt:test:rated
tables:
  - title: Proto-role F1
    columns:
      Micro: test/proto_roles.micro_f1
      Macro: test/proto_roles.macro_f1
      Majority micro: test/proto_roles.majority_baseline.micro_f1
      Majority macro: test/proto_roles.majority_baseline.macro_f1
    paper:
      Proto-roles alone: {all: [85.0, 69.4, null, null]}
      Both: {all: [85.0, 70.2, null, null]}
      Both + gold spans and heads: {all: [85.0, 70.6, null, null]}
      Both + gold + sentence + transfer: {all: [86.0, 70.9, null, null]}
      Both + predicted + sentence + transfer: {all: [85.0, 69.4, null, null]}
      BERT logistic regression: {all: [71.5, 52.1, null, null]}
      BERT proto-roles alone: {all: [52.8, 42.9, null, null]}
      BERT both: {all: [77.0, 63.3, null, null]}
      BERT both + sentence: {all: [87.3, 73.0, null, null]}
      BERT both + predicted + sentence: {all: [83.9, 68.2, null, null]}
  - title: Role F1
    columns:
      Micro by word: test/tags.roles.micro_f1
      Macro by word: test/tags.roles.macro_f1
      Micro if all O: test/tags.roles.majority_baseline.micro_f1
      Whole spans: test/core_spans.f1
    paper:
      Roles alone: {all: [80.0, 45.1, null, null]}
      Both: {all: [81.0, 48.3, null, null]}
      Both + gold spans and heads: {all: [92.0, 55.9, null, null]}
      BERT roles alone: {all: [75.2, 43.9, null, null]}
      BERT both + predicted + sentence: {all: [81.8, 49.1, null, null]}
  - title: The locator, in percent
    rows: [Both + predicted + sentence + transfer, BERT both + predicted + sentence]
    columns:
      Span tags right: test/tags.nameless_spans.micro_f1
      Head macro F1 on gold spans: test/tags.heads_given_gold_spans.macro_f1
      On predicted spans: test/tags.heads_given_predicted_spans.macro_f1
      Heads outside a span: test/diagnostics.heads_outside_any_span
      Spans with no head: test/diagnostics.spans_with_no_head
      With several: test/diagnostics.spans_with_several_heads
    paper:
      Both + predicted + sentence + transfer: {all: [89, 96, 93, 2.9, 7.7, 0.8]}
