# Korean in a LibriSpeech-style tree, such as Zeroth-Korean, spelled in jamo by a small Transformer.
# Name the tree with --corpus-dir. For a GPU, add --config egs/korean/full_size.yaml.
task: ctc
corpus:
  name: custom
text:
  language: ko
  punctuation: keep
lm:
  order: 6
features:
  speeds: 1
ctc:
  units: jamo
spec_augment:
  band_masks: 1
  max_bands: 15
train:
  epochs: 8
  minibatch_size: 16
  learning_rate: 0.003
  lr_schedule: cosine
  warmup_steps: 200
  weight_decay: 0.1
  precision: auto
decode:
  checkpoint: last
  metric: uer
  beam_size: 20
  use_lm: true
