augment:
  max_snr: 25.0
  min_snr: 5.0
  noise_alone_share: 0.0
  noise_dir: null
  noise_share: 0.3
  reverb_share: 0.0
  room_dir: null
  telephone_share: 0.0
corpus:
  aligner: null
  columns:
    audio: null
    channel: null
    duration: null
    end: null
    id: null
    speaker: null
    split: null
    start: null
    text: null
  cut_over: 60.0
  dir: /tmp/tmp2yi3yx7u/corpus
  extra_dirs: []
  hold_out: auto
  layout: auto
  name: custom
  named_sets: null
  retime: false
  tiers: []
  track: null
  transcripts: null
  untranscribed: null
ctc:
  blank_warmup: 0.0
  dfcnn:
    channels:
    - 8
    - 16
    - 32
    - 32
    dropout: 0.1
    lstm_dim: 128
    lstm_layers: 0
    projection_dim: 256
  max_seconds: 40.0
  network: transformer
  time_stretch: 0.0
  transformer:
    attention_every: 1
    convolution_module: false
    dropout: 0.1
    feed_forward_dim: 384
    front_channels: []
    heads: 4
    hidden_dim: 144
    intermediate_weight: 0.0
    layers: 4
    position_kernel: 15
    subsampling: 4
  units: characters
decode:
  beam: null
  beam_size: 1
  checkpoint: last
  decoder: own
  lattice_beam: null
  max_active: null
  metric: wer
  second_pass: false
  use_lm: false
egs:
  chunk_widths:
  - 60
  constrained: false
  tolerance: 5
  validation_utterances: 300
encoder:
  layers: null
  outputs: 1
  precision: auto
  tuned_layers: 0
enhance:
  adversarial_weight: 0.005
  babble_share: 0.0
  clean_share: 0.0
  clean_snr: null
  crop_seconds: 2.0
  damage_share: 0.0
  discriminator_channels: 4
  feature_weight: 0.05
  hold_out: files
  phases:
    adversarial:
      discriminator_learning_rate: 0.001
      drr_change: 6.0
      learning_rate: 5.0e-05
      minibatch_size: 8
      reverb_share: 0.3
      speed_change: 0.1
      steps: 1000
    postnet:
      drr_change: 6.0
      learning_rate: 0.0003
      minibatch_size: 8
      reverb_share: 0.3
      speed_change: 0.1
      steps: 1000
    wavenet:
      drr_change: 6.0
      learning_rate: 0.001
      minibatch_size: 8
      reverb_share: 0.3
      speed_change: 0.1
      steps: 1000
  postnet:
    channels: 16
    kernel_size: 15
    layers: 3
  quiet_share: 0.0
  simulated_rooms: 100
  snr_weight: 0.0
  spectrogram_weight: 0.1
  synthetic_share: 0.0
  wavenet:
    channels: 96
    hop: 128
    layers: 4
    split_bands: false
    stacks: 2
features:
  cmvn: none
  dim: 40
  frame_shift_ms: 10
  front_end: mfcc
  max_volume: 2.0
  min_volume: 0.125
  sample_rate: 8000
  speeds:
  - 1.0
gmm:
  delta:
    gaussians: 10000
    iterations: 20
    leaves: 2000
    max_utterances: 5000
  dir: null
  lattices:
    beam: 20.0
    min_active: 200
  lda_mllt:
    gaussians: 1000
    iterations: 13
    leaves: 150
    max_utterances: 10000
  mfcc_config: null
  models:
  - mono
  mono:
    gaussians: 40
    iterations: 8
    max_utterances: 2000
  sat:
    gaussians: 15000
    iterations: 20
    leaves: 2500
    max_utterances: null
ivectors:
  dim: 2
  gaussians: 2
  max_utterances: 30000
lexicon:
  extra_words: null
  file: null
  g2p: true
  lang_dir: null
  silence_probability: 0.5
  source: graphemes
lm:
  arpa: null
  common_words: 0
  from_corpus: false
  graph_ngrams: 600000
  guessed_words: all
  min_count: null
  min_weight: null
  mixed_arpa: null
  order: 2
  rescoring_arpa: null
  rescoring_ngrams: 10000000
  smoothing: witten_bell
  text: []
  text_weight: null
  text_words: 100000
  whole_dictionary: false
loss:
  backend: auto
  l2_regularize: 0.0
  leaky_hmm_coefficient: 0.1
  out_of_range_regularize: 0.01
  xent_regularize: 0.1
model:
  bottleneck_dim: 8
  bypass_scale: 0.66
  conformer:
    attention_context: 3
    feed_forward_dim: 256
    heads: 4
    hidden_dim: 128
    kernel_size: 5
    layers: 4
  conv_channels:
  - 2
  dropout_schedule: '0'
  encoder: null
  hidden_dim: 16
  input: batch_norm
  input_frames: 3
  kernel_sizes:
  - 3
  - 1
  lda_matrix: null
  network: cnn_tdnnf
  options: {}
  prefinal_dim: 8
  subsampling_factors:
  - 3
  - 1
spec_augment:
  band_masks: 0.0
  equaliser_db: 0.0
  frequency_warp: 0.0
  max_bands: 8
  max_frames: 10
  time_masks_per_second: 0.0
task: chain
teacher:
  config: null
  encoder: openai/whisper-base
  min_confidence: 0.7
  model: null
text:
  case: auto
  language: null
  punctuation: remove
  rules: 3
train:
  accumulate: 1
  average_last: 1
  checkpoint_every: 500
  clip_value: 5.0
  device: auto
  epochs: 20
  init_from: null
  join_timeout: 3600.0
  keep_last: 3
  learning_rate: 0.01
  long_eg_frames: 100
  lr_decay: 0.4
  lr_scaling: sqrt
  lr_schedule: cosine
  max_steps: null
  minibatch_size: 4
  optimiser: adamw
  precision: fp32
  seed: 0
  sync_batch_norm: false
  timeout: 600.0
  validate_every: 500
  warmup_steps: 0
  weight_decay: 0.1
  world_size: null
tree:
  flat_start: false
  leaves: 30
  phone_lm_order: 2
  phone_lm_states: 2000
  random_sentences: 0.0
version: 1
