# All three phases, on recorded noises alone. RESULTS.md has what each of them gains.
enhance:
  hold_out: files
  synthetic_share: 0
  babble_share: 0
  quiet_share: 0
  damage_share: 0
  snr_weight: 0
  phases:
    wavenet: {steps: 3000, reverb_share: 0.3}
    postnet: {steps: 300}
    adversarial: {steps: 200}
train:
  optimiser: adamw
