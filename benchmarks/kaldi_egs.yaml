# Egs like those of Kaldi's mini_librispeech recipe, for the peer in time_to_wer.py.
ivectors:
  dim: 30
  gaussians: 64
gmm:
  lattices:
    beam: 20
    min_active: 200
tree:
  phone_lm_order: 4
  phone_lm_states: 2000
egs:
  chunk_widths: [140, 100, 160]
