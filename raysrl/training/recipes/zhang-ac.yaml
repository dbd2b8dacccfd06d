# Argument classification with the settings of Zhang et al. (2022): Hugging Face's defaults, and
# Appendix A's stopping rule. Run it in the folder that holds the English files of CoNLL-2009.
architecture: definitions
model:
  encoder: FacebookAI/roberta-base
  task: ac
  arguments: heads
  well_formed: false
train: CoNLL2009-ST-English-train.txt
dev: CoNLL2009-ST-English-development.txt
frames: [pb_frames, nb_frames, "frames:lexicon"]
batch_examples: 8
encoder_learning_rate: 5.0e-5
learning_rate: 5.0e-5
adam_beta2: 0.999
warmup: 0
weight_decay: 0
freeze_embeddings: false
precision: fp32
# The paper gives no number of epochs, so this leaves the stopping to its rule.
epochs: 20
eval_steps: 100
patience: 5000
max_hours: 48
register_as: raysrl-zhang
