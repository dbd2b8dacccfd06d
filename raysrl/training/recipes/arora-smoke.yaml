# Checks the paper's models: a tiny random encoder on generated sentences, with no download.
extends: arora-mtl-transfer-predicted
model:
  encoder: tiny-random
  embeddings: contextual
  width: 16
  dropout: 0.1
  locator_epochs: 2
train: toy:train
dev: toy:dev
epochs: 5
learning_rate: 1.0e-2
