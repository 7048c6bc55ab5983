# Korean in a LibriSpeech-style tree, such as Zeroth-Korean, spelled in jamo by a Transformer sized for it.
# Name the tree with --corpus-dir. For a GPU, add --config egs/korean/full_size.yaml.
task: ctc
corpus:
  name: custom
text:
  punctuation: keep
lm:
  order: 6
ctc:
  units: jamo
train:
  lr_schedule: cosine
  warmup_steps: 200
  weight_decay: 0.1
  precision: auto
decode:
  metric: uer
  beam_size: 20
  use_lm: true
