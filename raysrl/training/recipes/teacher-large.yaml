# The ensemble's large member: two thirds of roberta-large, with its middle layers trained.
extends: teacher
model:
  encoder: FacebookAI/roberta-large
  encoder_layers: 16
  passives: 0.3
  displaced: 0.08
train:
  ewt:train: 1
  frames:examples: 0.2
  senses:train: 0.4
epochs: 6
encoder_learning_rate: 6.0e-5
layer_decay: 0.95
freeze_layers: 8
cache_gb: 2.5
