# A large encoder with nothing frozen, for GPUs.
extends: base
model:
  encoder: FacebookAI/roberta-large
epochs: 25
encoder_learning_rate: 5.0e-5
layer_decay: 0.95
freeze_embeddings: false
accumulation: 2
