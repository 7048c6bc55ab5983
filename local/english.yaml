# The starter model: the custom recipe with an encoder, and these changes.
model:
  encoder: openai/whisper-base
train:
  epochs: 6
gmm:
  models: [mono, lda_mllt]
augment:
  noise_share: 0.3
  reverb_share: 0.25
  telephone_share: 0.25
lm:
  # What fits in the package, and the graph that first use compiles from it.
  rescoring_ngrams: 2200000
  graph_ngrams: 250000
