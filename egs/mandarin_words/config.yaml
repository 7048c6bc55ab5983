# Single Mandarin words from one speaker, in toned pinyin, by a small DFCNN.
task: ctc
corpus:
  name: mandarin_words
features:
  speeds: 1
ctc:
  units: pinyin
  network: dfcnn
  time_stretch: 0.2
  dfcnn: {lstm_layers: 1, dropout: 0.1}
spec_augment:
  band_masks: 2
  max_bands: 15
  time_masks_per_second: 1.5
  max_frames: 6
train:
  lr_schedule: cosine
  weight_decay: 0.1
  precision: auto
