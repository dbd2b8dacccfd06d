# The student's recipe for a few steps, on gold data, and with only the stages that the release has.
model:
  encoder: sentence-transformers/all-MiniLM-L12-v2
  encoder_layers: 6
  dropout: 0.1
  particle_shift: 0.5
  clauses: 0.08
  transcripts: 0.07
  run_ons: 0.05
train:
  ewt:train: 1
  frames:examples: 0.1
batch_words: 1000
encoder_learning_rate: 2.0e-4
max_steps: 30
dev_sample: 20
