# Predicate sense disambiguation (section 2 of the paper).
extends: zhang-ac
model:
  task: psd
