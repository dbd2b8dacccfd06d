# The model in the package: `starter`, also taught by the labels of `teacher` in the folder `silver`.
extends: starter
train:
  ewt:train: 1
  frames:examples: 0.05
silver:
  data: silver
  weight: 2.5
epochs: 6
prune: 0.5
model:
  dropout: 0.1
