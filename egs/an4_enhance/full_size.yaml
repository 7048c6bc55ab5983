# The paper's networks, for a GPU. They have not been trained here.
enhance:
  wavenet: {hop: 1, stacks: 2, layers: 10, channels: 128}
  postnet: {layers: 12, kernel_size: 31, channels: 128}
  discriminator_channels: 16
  phases:
    wavenet: {steps: 500000, minibatch_size: 6, learning_rate: 0.001}
    postnet: {steps: 500000, minibatch_size: 6, learning_rate: 0.0001}
    adversarial: {steps: 50000, minibatch_size: 6, learning_rate: 0.00001}
train:
  optimiser: adamw
  warmup_steps: 1000
