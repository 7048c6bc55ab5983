# All three phases, on recorded noises alone. RESULTS.md has what each of them gains.
enhance:
  hold_out: files
  synthetic_share: 0
  babble_share: 0
  quiet_share: 0
  clean_share: 0
  damage_share: 0
  clean_snr: null
  snr_weight: 0
  wavenet: {split_bands: false, hop: 128, stacks: 2, layers: 4, channels: 96}
  phases:
    wavenet: {steps: 3000, minibatch_size: 8, learning_rate: 0.002, reverb_share: 0.3}
    postnet: {steps: 300}
    adversarial: {steps: 200}
train:
  optimiser: adamw
