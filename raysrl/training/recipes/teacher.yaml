# Labels the silver data that the starter learns from. Trainable on two CPU cores.
model:
  encoder: FacebookAI/roberta-base
  encoder_layers: 9
  definition_encoder: sentence-transformers/all-MiniLM-L12-v2
  width: 160
  feature_width: 256
  dropout: 0.15
  particle_shift: 0.5
  clauses: 0.05
train:
  ewt:train: 1
  frames:examples: 0.25
  senses:train: 0.5
epochs: 8
batch_words: 600
encoder_learning_rate: 1.0e-4
layer_decay: 0.9
freeze_layers: 3
learning_rate: 1.5e-3
workers: 1
