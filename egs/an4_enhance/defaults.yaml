# A work directory remembers these from its first run. config.yaml prevails over them.
enhance:
  hold_out: kinds
  synthetic_share: 0.75
  babble_share: 0.08
  quiet_share: 0.08
  clean_share: 0.1
  damage_share: 0.04
  clean_snr: 20
  snr_weight: 0.5
  wavenet: {split_bands: true, hop: 256, stacks: 1, layers: 6, channels: 64}
  phases:
    wavenet: {steps: 10000, minibatch_size: 4, learning_rate: 0.006, reverb_share: 0.1}
    # At this size they gain nothing: see RESULTS.md.
    postnet: {steps: 0}
    adversarial: {steps: 0}
train:
  optimiser: muon
