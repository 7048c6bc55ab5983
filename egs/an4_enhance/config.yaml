# A small denoiser for AN4's speech. Name a folder of noises with --set augment.noise_dir=DIR.
# For a GPU, add --config egs/an4_enhance/full_size.yaml.
task: enhance
corpus:
  name: an4
augment:
  min_snr: 0
  max_snr: 10
enhance:
  phases:
    postnet: {minibatch_size: 4, learning_rate: 0.0003}
    adversarial: {minibatch_size: 4, learning_rate: 0.00005}
train:
  lr_schedule: cosine
  warmup_steps: 50
  precision: auto
