# Adds pronouns to a finished model that has a parser. Its frames stay exactly as they are.
start_from: starter
train_only: references
train:
  gum:train: 1
  litbank:train: 0.6
  gap:train: 1
  gap:dev: 1
dev: gum:dev
epochs: 18
eval_steps: 1000000
batch_words: 1000
learning_rate: 3.0e-3
weight_decay: 0.25
warmup: 0.03
precision: fp32
workers: 1
