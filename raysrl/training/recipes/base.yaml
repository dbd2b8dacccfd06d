# A base-size encoder, for GPUs.
model:
  encoder: FacebookAI/roberta-base
  window: 256
  width: 256
  feature_width: 320
  definition_width: 256
train:
  ewt:train: 1
  frames:examples: 0.5
epochs: 20
batch_words: 1200
encoder_learning_rate: 4.0e-5
learning_rate: 1.0e-3
