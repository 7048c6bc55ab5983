# The starter model: the custom recipe with an encoder, and these changes.
model:
  encoder: openai/whisper-base
  dropout_schedule: "0.2"
spec_augment:
  band_masks: 16
  time_masks_per_second: 1
  max_frames: 4
train:
  epochs: 6
gmm:
  models: [mono, lda_mllt]
augment:
  noise_share: 0.3
  reverb_share: 0.25
  telephone_share: 0.25
lm:
  # Novels lack many of today's words.
  common_words: 60000
  whole_dictionary: false
  # What fits in the package, and the graph that first use compiles from it.
  rescoring_ngrams: 2200000
  graph_ngrams: 250000
