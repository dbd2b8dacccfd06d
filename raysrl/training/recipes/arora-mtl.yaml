# Arora et al.'s multi-task baseline: Table 1, column 5, and Table 2, column 7. The paper has SPR1
# and GloVe, where this has the open corpus and BERT's input table; docs/multitask.md has both.
architecture: multitask
model:
  encoder: google-bert/bert-base-uncased
  embeddings: table
  cell: lstm
  width: 128
  tasks: both
  pair_heads: gold
  rating_above: 2
train: ewt:train:rated
dev: ewt:dev:rated
epochs: 20
batch_examples: 16
learning_rate: 1.0e-3
schedule: constant
warmup: 0
weight_decay: 0
adam_beta2: 0.999
precision: fp32
workers: 1
register_as: raysrl-arora
