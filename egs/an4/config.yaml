# CMU's AN4, decoded with its flat unigram LM.
corpus:
  name: an4
lm:
  from_corpus: true
gmm:
  models: [mono, lda_mllt, sat]
  mono: {iterations: 16, gaussians: 500}
  lda_mllt: {iterations: 13, leaves: 400, gaussians: 2500}
  sat: {iterations: 13, leaves: 400, gaussians: 2500}
tree:
  leaves: 450
  phone_lm_states: 200
