# A work directory remembers these from its first run. config.yaml prevails over them.
enhance:
  hold_out: kinds
  synthetic_share: 0.75
  babble_share: 0.08
  quiet_share: 0.15
  damage_share: 0.04
  snr_weight: 0.5
  phases:
    wavenet: {steps: 3000, reverb_share: 0.1}
    # At this size they gain nothing: see RESULTS.md.
    postnet: {steps: 0}
    adversarial: {steps: 0}
train:
  optimiser: muon
