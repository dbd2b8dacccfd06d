# Checks the paper's models: a tiny random encoder on generated sentences, with no download.
architecture: definitions
model:
  encoder: tiny-random
  task: acd
train: toy:train
dev: toy:dev
epochs: 6
batch_examples: 24
encoder_learning_rate: 3.0e-3
learning_rate: 5.0e-3
freeze_embeddings: false
workers: 1
register_as: raysrl-zhang
