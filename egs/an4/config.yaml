# CMU's AN4, decoded with its flat unigram LM.
corpus:
  name: an4
lm:
  from_corpus: true
ivectors:
  dim: 30
  gaussians: 64
gmm:
  models: [mono, lda_mllt, sat]
  mono: {iterations: 16, gaussians: 500}
  lda_mllt: {iterations: 13, leaves: 400, gaussians: 2500}
  sat: {iterations: 13, leaves: 400, gaussians: 2500}
tree:
  leaves: 250
  phone_lm_order: 2
  random_sentences: 6
egs:
  chunk_widths: [150, 99, 60]
model:
  network: cnn_tdnnf
  dropout_schedule: "0"
spec_augment:
  band_masks: 1
  time_masks_per_second: 1
train:
  epochs: 15
  learning_rate: 0.004
  lr_schedule: cosine
  warmup_steps: 100
  weight_decay: 0.1
  average_last: 4
decode:
  checkpoint: averaged
  lattice_beam: 5
