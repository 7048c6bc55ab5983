# Your own corpus. Sizes follow from the data: see docs/own-data.md.
corpus:
  name: custom
model:
  input: lda
train:
  lr_schedule: cosine
  warmup_steps: 100
  weight_decay: 0.1
decode:
  checkpoint: last
