# Asterisk's English prompts: one speaker at 8 kHz.
corpus:
  name: prompts
features:
  sample_rate: 8000
gmm:
  models: [mono, lda_mllt]
  mono: {iterations: 16, gaussians: 500}
  lda_mllt: {iterations: 13, leaves: 250, gaussians: 2500}
tree:
  leaves: 100
  phone_lm_order: 2
egs:
  chunk_widths: [150, 99, 60, 30]
model:
  input: lda
  dropout_schedule: "0"
train:
  epochs: 7
  optimiser: muon
  precision: auto
  learning_rate: 0.005
  lr_decay: 0.7
  warmup_steps: 50
  weight_decay: 0.1
  average_last: 3
decode:
  checkpoint: averaged
  lattice_beam: 5
