about: >
  Zhang et al. (2022) on the English Web Treebank with all-MiniLM-L6-v2. The paper has CoNLL-2009
  and roberta-base, so compare the gaps between systems, and not the levels. No system trains on
  the reviews genre. Predicates are given, and senses are gold unless a row says otherwise.
set:
  model.encoder: sentence-transformers/all-MiniLM-L6-v2
  train: ewt:train:-reviews
  dev: ewt:dev:-reviews
  frames: []
  eval_steps: null
  patience: null
  freeze_embeddings: true
  encoder_learning_rate: 2.0e-4
  learning_rate: 1.0e-3
  batch_examples: 8
  warmup: 0.1
sizes:
  100: {seeds: 3, set: {epochs: 20, eval_steps: 65, dev_sample: 150}}
  1000: {seeds: 1, set: {epochs: 8, dev_sample: 250}}
systems:
  PSD: {recipe: zhang-psd}
  AC: {recipe: zhang-ac}
  ACD: {recipe: zhang-acd, senses_from: PSD}
  Symbolic: {recipe: zhang-symbolic}
  # Its recurrent layer starts from nothing, and needs the extra steps of a smaller batch.
  joint: {recipe: starter, set: {prune: 0, batch_examples: 4}}
  joint without definitions:
    recipe: starter
    set: {prune: 0, batch_examples: 4, model.definitions: false}
tests:
  in: ewt:test:-reviews
  out: ewt:test:reviews
test_sample: 1500
tables:
  - title: Argument F1
    columns: {In domain: in/heads.f1, Held-out genre: out/heads.f1}
    plot: true
    paper:
      AC: {100: [43.64, 42.82], 316: [60.9, 58.34], 1000: [68.32, 64.2]}
      ACD: {100: [46.92, 45.82], 316: [61.94, 60.04], 1000: [71.48, 67.28]}
  - title: Argument F1, purged of senses without a frame
    columns: {In domain: in/subsets.purged.heads.f1, Held-out genre: out/subsets.purged.heads.f1}
  - title: Argument F1 in domain, by how often training saw the sense
    columns:
      Never: in/subsets.unseen.heads.f1
      Once: in/subsets.seen 1.heads.f1
      2 to 4: in/subsets.seen 2-4.heads.f1
      5 to 19: in/subsets.seen 5-19.heads.f1
      20 to 99: in/subsets.seen 20-99.heads.f1
      More: in/subsets.seen 100+.heads.f1
  - title: Sense accuracy
    rows: [PSD, "joint, predicted senses", "joint without definitions, predicted senses"]
    columns: {In domain: in/senses.accuracy, Held-out genre: out/senses.accuracy}
