# A work directory remembers these from its first run. config.yaml prevails over them.
ctc:
  blank_warmup: 0.2
train:
  optimiser: muon
  epochs: 20
  minibatch_size: 32
  learning_rate: 0.004
  warmup_steps: 100
  average_last: 4
decode:
  checkpoint: averaged
