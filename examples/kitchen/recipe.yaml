# Trains the starter's recipe with a new domain's frames and sentences mixed in. Run it in this
# folder. The sentences are made up and model-labelled; a real domain needs some hundreds.
extends: starter
train:
  ewt:train: 1
  frames:examples: 0.15
  gold.jsonl: 1
frames: frames
