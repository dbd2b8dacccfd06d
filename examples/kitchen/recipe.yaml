# Trains a new model with a domain's frames and sentences mixed in. Run it in this folder. The
# sentences are made up and model-labelled. docs/adapting.md has a much quicker way.
extends: starter
train:
  ewt:train: 1
  frames:examples: 0.15
  gold.jsonl: 1
frames: frames
