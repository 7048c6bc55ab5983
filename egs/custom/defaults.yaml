# A work directory remembers these from its first run. config.yaml prevails over them.
corpus:
  hold_out: auto
  cut_over: 60
lexicon:
  g2p: true
encoder:
  tuning: auto
lm:
  subwords: auto
  neural: auto
