version: 1
task: chain
corpus:
  name: custom
  dir: /tmp/tmp_ed98oro/corpus
  extra_dirs: []
  layout: auto
  columns:
    audio: null
    text: null
    speaker: null
    id: null
    start: null
    end: null
    duration: null
    channel: null
    split: null
  transcripts: null
  tiers: []
  named_sets: null
  hold_out: auto
  cut_over: 60.0
  retime: false
  aligner: null
  untranscribed: null
teacher:
  model: null
  encoder: openai/whisper-base
  config: null
  min_confidence: 0.7
text:
  rules: 2
  language: null
  case: auto
  punctuation: remove
lexicon:
  source: graphemes
  g2p: true
  file: null
  lang_dir: null
  extra_words: null
  silence_probability: 0.5
lm:
  order: 2
  smoothing: witten_bell
  from_corpus: false
  arpa: null
  rescoring_arpa: null
  text: []
  text_weight: null
  text_words: 100000
  common_words: 0
  whole_dictionary: false
  graph_ngrams: 600000
  rescoring_ngrams: 10000000
features:
  sample_rate: 8000
  front_end: mfcc
  dim: 40
  frame_shift_ms: 10
  speeds:
  - 1.0
  min_volume: 0.125
  max_volume: 2.0
  cmvn: none
augment:
  noise_dir: null
  noise_share: 0.3
  min_snr: 5.0
  max_snr: 25.0
  reverb_share: 0.0
  room_dir: null
  telephone_share: 0.0
ivectors:
  dim: 2
  gaussians: 2
  max_utterances: 30000
gmm:
  dir: null
  mfcc_config: null
  models:
  - mono
  mono:
    iterations: 8
    gaussians: 40
    max_utterances: 2000
  delta:
    iterations: 20
    leaves: 2000
    gaussians: 10000
    max_utterances: 5000
  lda_mllt:
    iterations: 13
    leaves: 150
    gaussians: 1000
    max_utterances: 10000
  sat:
    iterations: 20
    leaves: 2500
    gaussians: 15000
    max_utterances: null
  lattices:
    beam: 20.0
    min_active: 200
tree:
  flat_start: false
  leaves: 30
  phone_lm_order: 2
  phone_lm_states: 2000
  random_sentences: 0.0
egs:
  chunk_widths:
  - 60
  tolerance: 5
  constrained: false
  validation_utterances: 300
model:
  encoder: null
  network: cnn_tdnnf
  options: {}
  input: batch_norm
  input_frames: 3
  lda_matrix: null
  conv_channels:
  - 2
  hidden_dim: 16
  bottleneck_dim: 8
  prefinal_dim: 8
  kernel_sizes:
  - 3
  - 1
  subsampling_factors:
  - 3
  - 1
  bypass_scale: 0.66
  dropout_schedule: '0'
  conformer:
    hidden_dim: 128
    feed_forward_dim: 256
    heads: 4
    layers: 4
    attention_context: 3
    kernel_size: 5
encoder:
  layers: null
  outputs: 1
  precision: auto
  tuned_layers: 0
spec_augment:
  band_masks: 0.0
  max_bands: 8
  time_masks_per_second: 0.0
  max_frames: 10
  frequency_warp: 0.0
  equaliser_db: 0.0
loss:
  leaky_hmm_coefficient: 0.1
  xent_regularize: 0.1
  l2_regularize: 0.0
  out_of_range_regularize: 0.01
  backend: auto
ctc:
  units: characters
  network: transformer
  max_seconds: 40.0
  blank_warmup: 0.0
  time_stretch: 0.0
  transformer:
    hidden_dim: 144
    heads: 4
    feed_forward_dim: 384
    layers: 4
    subsampling: 4
    dropout: 0.1
    convolution_module: false
    intermediate_weight: 0.0
    front_channels: []
    position_kernel: 15
    attention_every: 1
  dfcnn:
    channels:
    - 8
    - 16
    - 32
    - 32
    projection_dim: 256
    lstm_layers: 0
    lstm_dim: 128
    dropout: 0.1
enhance:
  crop_seconds: 2.0
  simulated_rooms: 100
  hold_out: files
  synthetic_share: 0.0
  babble_share: 0.0
  quiet_share: 0.0
  clean_share: 0.0
  damage_share: 0.0
  clean_snr: null
  wavenet:
    hop: 128
    stacks: 2
    layers: 4
    channels: 96
    split_bands: false
  postnet:
    layers: 3
    kernel_size: 15
    channels: 16
  discriminator_channels: 4
  spectrogram_weight: 0.1
  snr_weight: 0.0
  adversarial_weight: 0.005
  feature_weight: 0.05
  phases:
    wavenet:
      steps: 1000
      minibatch_size: 8
      learning_rate: 0.001
      reverb_share: 0.3
      speed_change: 0.1
      drr_change: 6.0
    postnet:
      steps: 1000
      minibatch_size: 8
      learning_rate: 0.0003
      reverb_share: 0.3
      speed_change: 0.1
      drr_change: 6.0
    adversarial:
      steps: 1000
      minibatch_size: 8
      learning_rate: 5.0e-05
      reverb_share: 0.3
      speed_change: 0.1
      drr_change: 6.0
      discriminator_learning_rate: 0.001
train:
  epochs: 20
  max_steps: null
  minibatch_size: 4
  long_eg_frames: 100
  accumulate: 1
  optimiser: adamw
  learning_rate: 0.01
  lr_schedule: cosine
  warmup_steps: 0
  lr_decay: 0.4
  lr_scaling: sqrt
  weight_decay: 0.1
  clip_value: 5.0
  average_last: 1
  seed: 0
  init_from: null
  precision: fp32
  sync_batch_norm: false
  device: auto
  world_size: null
  validate_every: 500
  checkpoint_every: 500
  keep_last: 3
  timeout: 600.0
  join_timeout: 3600.0
decode:
  checkpoint: last
  metric: wer
  beam: 15.0
  lattice_beam: 8.0
  max_active: 7000
  beam_size: 1
  use_lm: false
