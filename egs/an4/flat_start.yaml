# A flat start: ./run.sh --recipe an4 --config egs/an4/flat_start.yaml
# With no alignments to hold it, a network with much context learns AN4's sentences by heart.
tree:
  flat_start: true
model:
  network: tdnnf
  input: lda
  hidden_dim: 256
  bottleneck_dim: 48
  prefinal_dim: 96
  kernel_sizes: [3, 3, 3, 1, 1]
  subsampling_factors: [3, 1, 1, 1, 1]
spec_augment:
  band_masks: 0
  time_masks_per_second: 0
train:
  epochs: 14
  minibatch_size: 8
  learning_rate: 0.003
  average_last: 3
