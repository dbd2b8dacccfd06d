# Adds a parser to a finished model, or trains its own again. Its frames stay exactly as they are.
start_from: starter
train_only: syntax
train:
  ewt:train: 1
  gum:train: 1
epochs: 6
eval_steps: 1000000
batch_words: 1000
learning_rate: 4.0e-3
weight_decay: 0.05
warmup: 0.03
precision: fp32
workers: 1
