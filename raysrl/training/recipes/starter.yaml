# A small, fast model from gold data alone, trainable on two CPU cores.
model:
  encoder: sentence-transformers/all-MiniLM-L12-v2
  encoder_layers: 6
  syntax: auto
  dropout: 0.15
  particle_shift: 0.5
  clauses: 0.08
  transcripts: 0.07
  run_ons: 0.05
  argument_floor: 0.4
train:
  ewt:train: 1
  frames:examples: 0.2
epochs: 12
batch_words: 600
encoder_learning_rate: 2.0e-4
learning_rate: 1.5e-3
prune: 0.4
