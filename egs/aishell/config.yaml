# AISHELL-1: 150 hours of training speech. It needs a GPU, and has not been run at full size.
corpus:
  name: aishell
lm:
  smoothing: kneser_ney
gmm:
  mono: {max_utterances: 10000}
  delta: {leaves: 2500, gaussians: 20000, max_utterances: 30000}
  lda_mllt: {leaves: 2500, gaussians: 20000, max_utterances: 60000}
  sat: {leaves: 3500, gaussians: 100000}
tree:
  leaves: 5000
egs:
  chunk_widths: [150, 111, 90]
model:
  input: lda
  hidden_dim: 1024
  bottleneck_dim: 128
  prefinal_dim: 256
  kernel_sizes: [3, 3, 3, 1, 3, 3, 3, 3, 3, 3, 3, 3]
  subsampling_factors: [1, 1, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1]
train:
  minibatch_size: 128
  validate_every: 2000
  checkpoint_every: 2000
decode:
  metric: cer
