# The starter model: the custom recipe with an encoder, and these changes.
model:
  encoder: openai/whisper-base
  hidden_dim: 384
  bottleneck_dim: 96
  prefinal_dim: 160
  kernel_sizes: [3, 3, 3, 3]
  subsampling_factors: [1, 2, 1, 1]
  dropout_schedule: "0.3"
spec_augment:
  band_masks: 24
  time_masks_per_second: 2
  max_frames: 6
train:
  epochs: 5
  average_last: 2
gmm:
  models: [mono, lda_mllt]
  mono:
    max_utterances: 300
  lda_mllt:
    max_utterances: 1200
    leaves: 700
    gaussians: 5000
augment:
  noise_share: 0.3
  noise_alone_share: 0.05
  reverb_share: 0.25
  telephone_share: 0.25
lm:
  order: 3
  # Dev is all read aloud, and so would leave little to the conversations.
  min_weight: 0.15
  guessed_words: confirmed
  common_words: 60000
  whole_dictionary: true
  # What fits in the package, and the graph that first use compiles from it.
  rescoring_ngrams: 4000000
  graph_ngrams: 250000
decode:
  # The narrowest that cost under 0.1 points on dev.
  beam: 12
  lattice_beam: 6
  max_active: 2000
