# Single Mandarin words from one speaker, in toned pinyin, by a small DFCNN.
task: ctc
corpus:
  name: mandarin_words
features:
  speeds: 1
ctc:
  units: pinyin
  network: dfcnn
  blank_warmup: 0.25
  dfcnn: {dropout: 0.05}
spec_augment:
  band_masks: 1
  max_bands: 20
train:
  epochs: 16
  minibatch_size: 16
  learning_rate: 0.003
  lr_schedule: cosine
  warmup_steps: 200
  weight_decay: 0.1
  precision: auto
decode:
  checkpoint: last
