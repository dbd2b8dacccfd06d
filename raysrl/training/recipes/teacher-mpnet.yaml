# The ensemble's member with another kind of encoder: uncased, and with relative positions.
extends: teacher-large
model:
  encoder: sentence-transformers/all-mpnet-base-v2
  encoder_layers: 10
encoder_learning_rate: 1.0e-4
layer_decay: 0.9
freeze_layers: 3
seed: 3
