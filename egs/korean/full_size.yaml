# For a GPU: ./run.sh --recipe korean --config egs/korean/full_size.yaml. It has not been trained.
features:
  speeds: [0.9, 1.0, 1.1]
ctc:
  transformer:
    hidden_dim: 1024
    heads: 4
    feed_forward_dim: 4096
    layers: 18
    dropout: 0.1
    front_channels: []
    attention_every: 1
    position_kernel: 15
    convolution_module: false
spec_augment:
  band_masks: 2
  max_bands: 27
  time_masks_per_second: 1
train:
  optimiser: adamw
  epochs: 40
  minibatch_size: 32
  learning_rate: 0.0003
  warmup_steps: 5000
