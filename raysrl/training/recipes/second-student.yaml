# The bundle in the folder `first-student`, taught by the labels that `second-teacher` wrote.
extends: student
start_from: first-student
train:
  ewt:train: 1
  frames:examples: 0.2
  senses:train: 1
silver:
  data: second-silver
  weight: 4
epochs: 7
freeze_embeddings: false
