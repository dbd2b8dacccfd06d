# What `starter` trained into the folder `gold-only`, taught further by the labels that `teacher`
# wrote into the folder `silver`.
extends: starter
start_from: gold-only
model:
  dropout: 0.1
  particle_shift: 0.5
  argument_floor: 0.4
train:
  ewt:train: 1
  frames:examples: 0.05
silver:
  data: silver
  weight: 4.5
epochs: 3
batch_words: 1000
encoder_learning_rate: 2.5e-4
warmup: 0.04
prune: 0.15
