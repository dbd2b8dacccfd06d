# Checks an installation: a tiny random encoder on generated sentences, with no download.
model:
  encoder: tiny-random
  width: 24
  layers: 1
  feature_width: 32
  definition_width: 16
  dropout: 0.1
train:
  toy:train: 1
dev: toy:dev
epochs: 3
batch_words: 120
encoder_learning_rate: 3.0e-3
learning_rate: 5.0e-3
freeze_embeddings: false
workers: 1
