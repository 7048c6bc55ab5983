# Mini LibriSpeech: five hours of training speech. It has not been run at full size.
corpus:
  name: mini_librispeech
lm:
  from_corpus: true
gmm:
  mono: {max_utterances: 500}
ivectors:
  dim: 100
tree:
  leaves: 2000
egs:
  chunk_widths: [150, 111, 90]
model:
  input: lda
  hidden_dim: 768
  bottleneck_dim: 96
  prefinal_dim: 192
  kernel_sizes: [3, 3, 3, 1, 3, 3, 3, 3, 3, 3, 3, 3]
  subsampling_factors: [1, 1, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1]
spec_augment:
  band_masks: 1
  time_masks_per_second: 1
train:
  epochs: 30
  minibatch_size: 64
  learning_rate: 0.002
  lr_schedule: cosine
  warmup_steps: 500
  weight_decay: 0.1
decode:
  checkpoint: last
