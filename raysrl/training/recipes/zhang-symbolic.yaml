# The control: ACD with labels such as A1 in place of the definitions (section 4).
extends: zhang-acd
model:
  symbolic: true
