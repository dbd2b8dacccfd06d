about: Checks an installation, with tiny random encoders on generated sentences.
set: {epochs: 4}
sizes:
  60: {seeds: 2}
  200: {seeds: 1}
systems:
  PSD: {recipe: zhang-smoke, set: {model.task: psd}}
  ACD: {recipe: zhang-smoke, senses_from: PSD}
tests:
  toy: toy:gate
tables:
  - title: Argument F1
    columns: {Generated sentences: toy/heads.f1}
    plot: true
  - title: Sense accuracy
    rows: [PSD]
    columns: {Generated sentences: toy/senses.accuracy}
