# CMU's AN4, spelled in characters by a small Transformer.
task: ctc
corpus:
  name: an4
lm:
  order: 6
spec_augment:
  band_masks: 2
  max_bands: 15
  time_masks_per_second: 1
train:
  epochs: 30
  minibatch_size: 16
  learning_rate: 0.003
  lr_schedule: cosine
  warmup_steps: 200
  weight_decay: 0.1
  precision: auto
decode:
  checkpoint: last
  beam_size: 20
  use_lm: true
