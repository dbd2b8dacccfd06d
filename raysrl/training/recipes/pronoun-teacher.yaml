# Labels references for a student: the bundle in `teacher`, with a parser and pronouns that its
# encoder learns too. It takes hours on a CPU.
extends: teacher
start_from: teacher
model:
  references: true
train:
  ewt:train: 0.3
  gum:train: 1
  litbank:train: 0.5
  gap:train: 1
# The scores of references are calibrated on this.
compare_on: gum:dev
epochs: 4
encoder_learning_rate: 5.0e-5
learning_rate: 1.5e-3
