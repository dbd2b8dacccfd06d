# A small, fast model from gold data alone, trainable on two CPU cores.
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
train:
  ewt:train: 1
  frames:examples: 0.15
epochs: 12
batch_words: 600
encoder_learning_rate: 2.0e-4
learning_rate: 1.5e-3
prune: 0.4
