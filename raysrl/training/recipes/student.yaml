# The packaged model, taught further by the labels that `teacher` wrote into the folder `silver`.
extends: starter
start_from: starter
model:
  dropout: 0.1
train:
  ewt:train: 1
  frames:examples: 0.1
silver:
  data: silver
  weight: 5
epochs: 4
batch_words: 1000
encoder_learning_rate: 2.0e-4
warmup: 0.04
prune: 0
