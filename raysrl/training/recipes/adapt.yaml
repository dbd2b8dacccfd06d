# Goes on from a finished model with a hundred or more sentences of your own, given as `train`.
start_from: starter
train: corrected.frames
dev: null
hold_out: 0.2
rehearse:
  ewt:train: 3
compare_on: ewt:dev
model:
  dropout: 0.1
epochs: 8
# Scored once, at the end. Choosing an epoch on a few held-out sentences would flatter the result.
eval_steps: 1000000
batch_words: 500
encoder_learning_rate: 3.0e-5
learning_rate: 4.0e-4
warmup: 0.1
# Batches this small gain nothing from being split.
workers: 1
