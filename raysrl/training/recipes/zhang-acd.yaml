# Argument classification with definitions (section 3 of the paper).
extends: zhang-ac
model:
  task: acd
