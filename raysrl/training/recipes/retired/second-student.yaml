# The bundle in the folder `first-student`, taught further on text that it was unsure of.
extends: student
start_from: first-student
train:
  ewt:train: 1
  frames:examples: 0.2
  senses:train: 1
silver:
  data: [silver, second-silver]
  weight: 4
epochs: 5
freeze_embeddings: false
