# Your own corpus. Sizes follow from the data: see docs/own-data.md.
corpus:
  name: custom
train:
  lr_schedule: cosine
  warmup_steps: 100
  weight_decay: 0.1
  average_last: 4
decode:
  checkpoint: averaged
