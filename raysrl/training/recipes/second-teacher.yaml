# The bundle in the folder `teacher`, taught the rarer senses that it and its student confuse.
extends: teacher
start_from: teacher
train:
  ewt:train: 1
  frames:examples: 0.334
  senses:train: 1
epochs: 3
encoder_learning_rate: 8.0e-5
learning_rate: 1.0e-3
