# A base-size encoder, for GPUs. Its batch keeps four of them busy.
model:
  encoder: FacebookAI/roberta-base
  window: 256
  width: 256
  feature_width: 320
  definition_width: 256
  syntax: auto
train:
  ewt:train: 1
  frames:examples: 1
epochs: 30
batch_words: 12000
encoder_learning_rate: 1.0e-4
learning_rate: 2.0e-3
warmup: 0.1
