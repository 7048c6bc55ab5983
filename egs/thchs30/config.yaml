# THCHS-30 in toned pinyin, by the full-size DFCNN. It is meant for a GPU.
task: ctc
corpus:
  name: thchs30
ctc:
  units: pinyin
  network: dfcnn
  blank_warmup: 0.05
  dfcnn: {channels: [32, 64, 128, 128], lstm_layers: 4, dropout: 0.2}
spec_augment:
  band_masks: 2
  max_bands: 25
  time_masks_per_second: 0.5
train:
  epochs: 30
  lr_schedule: cosine
  warmup_steps: 2000
  precision: auto
# No LM: dev's speakers read training sentences, so dev could not choose its weight.
