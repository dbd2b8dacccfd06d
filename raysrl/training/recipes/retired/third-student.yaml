# The bundle in `second-student`, shown more of the forms that it errs on.
extends: second-student
start_from: second-student
model:
  passives: 0.5
  transcripts: 0.12
  run_ons: 0.12
epochs: 2
encoder_learning_rate: 8.0e-5
learning_rate: 5.0e-4
# Another order of the same silver.
seed: 2
