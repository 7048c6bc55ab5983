# Asterisk's English prompts: 20 minutes of one speaker at 8 kHz.
corpus:
  name: prompts
features:
  sample_rate: 8000
gmm:
  models: [mono, lda_mllt]
  mono: {iterations: 16, gaussians: 500}
  lda_mllt: {iterations: 13, leaves: 400, gaussians: 2500}
tree:
  leaves: 300
  phone_lm_states: 200
egs:
  chunk_widths: [150, 99, 60]
