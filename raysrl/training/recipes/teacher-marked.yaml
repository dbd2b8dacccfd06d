# The ensemble's member whose top layers run once for each predicate, which is marked in them.
extends: teacher-large
model:
  encoder: FacebookAI/roberta-base
  encoder_layers: 10
  marked_layers: 2
encoder_learning_rate: 1.0e-4
layer_decay: 0.9
freeze_layers: 3
seed: 2
