# A short, plain training, which is enough for the voices of benchmarks/synthetic_korean.py.
ctc:
  time_stretch: 0
  transformer:
    hidden_dim: 144
    feed_forward_dim: 384
    layers: 4
    dropout: 0.1
    front_channels: []
    attention_every: 1
    position_kernel: 15
    convolution_module: false
    intermediate_weight: 0
spec_augment:
  band_masks: 1
  max_bands: 15
  time_masks_per_second: 0
  frequency_warp: 0
train:
  epochs: 8
  minibatch_size: 16
  optimiser: adamw
  learning_rate: 0.003
  average_last: 1
decode:
  checkpoint: last
