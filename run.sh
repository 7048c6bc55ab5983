#!/usr/bin/env bash
# The recipe, from audio to word error rate. See ./run.sh --help and docs/stages.md.
#
# `step NAME` runs steps/NAME.sh in the work directory. Each step takes its settings from the
# config, and skips itself if its result is current. The tasks other than chain go on, after stage
# 0, in steps/tasks/.
#
# $data, $exp and $training_dir are data, exp and exp/TASK, or else a named experiment's own.
# shellcheck disable=SC2086  # none of them has a space

# shellcheck source=steps/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/steps/lib/recipe.sh"
# shellcheck source=steps/lib/tuning.sh
source "$CHAINLAB_ROOT/steps/lib/tuning.sh"

corpus=$data/local/corpus
transcribed=$corpus/train
[[ ! ${config[corpus.extra_dirs]} ]] || transcribed=$data/local/combined
training_set=$transcribed
[[ ! ${config[corpus.untranscribed]} ]] || training_set=$data/local/with_labels
chain=$training_dir
extractor=$exp/extractor
rescoring=$data/lang_rescore
[[ ${config[lm.rescoring_arpa]} || ! ${config[lm.text]} ]] || rescoring=$data/lang_test
rescores=${config[lm.rescoring_arpa]}${config[lm.text]}

declare -A gmm_dirs=([mono]=$exp/mono [delta]=$exp/tri1 [lda_mllt]=$exp/tri2 [sat]=$exp/tri3)
gmm=${gmm_dirs[${config[gmm.models]##* }]}
[[ ! ${config[gmm.dir]} ]] || gmm=$exp/gmm
lattices=${gmm}_lats
[[ ${config[tree.flat_start]} == false ]] || lattices=
monophones=${lattices:+${gmm_dirs[mono]}}
[[ ! ${config[gmm.dir]}${config[gmm.mfcc_config]} ]] || monophones=

if stage 0 "Corpus"; then
  [[ ! ${config[lm.text]} ]] || call steps.prepare_grammar.check_texts
  [[ ${config[encoder.tuned_layers]} == 0 ]] || call tasks.chain.network.check_can_start --directory $chain
  [[ ! ${config[model.encoder]} ]] || call steps.make_mfcc.fetch_encoder
  [[ ! ${config[corpus.untranscribed]} ]] || call steps.label_audio.check
  "$CHAINLAB_ROOT/local/${config[corpus.name]}_data.sh" $corpus
  [[ ! ${config[corpus.extra_dirs]} ]] || step add_corpora $corpus/train $data/local/combined
  if [[ ${config[corpus.untranscribed]} ]]; then
    [[ ${config[teacher.model]} ]] || step train_teacher $corpus $data/local/teacher
    step label_audio $data/local/teacher/model $corpus $data/local/labelled
    step add_labels "$transcribed" $data/local/labelled $corpus "$training_set"
  fi
  step validate_data "$training_set" $data/train
  for set in dev test; do
    step validate_data $corpus/$set $data/$set
  done
  call data.overlap.check \
    --training $data/train --held-out $data/{dev,test}
fi

own_stages=$CHAINLAB_ROOT/steps/tasks/${config[task]}.sh
if [[ -f $own_stages ]]; then
  # shellcheck source=/dev/null
  source "$own_stages"
  exit
fi

# Frame rates that do not fit together are refused now, and not after the GMMs.
call tasks.chain.frame_rates.gmm_subsampling >/dev/null

if stage 1 "Lexicon and language model"; then
  [[ ${config[lexicon.lang_dir]} ]] || step prepare_dict $corpus $data/train $data/local/dict
  step prepare_lang $data/local/dict $data/lang
  # An LM of a large text takes a core for minutes, and only stage 7 needs it.
  start=step
  [[ ! ${config[lm.text]} || ${config[lm.rescoring_arpa]} ]] || start=meanwhile
  $start prepare_grammar $corpus $data/train $data/local/dict $data/lang_test
  [[ ! ${config[lm.rescoring_arpa]} ]] || step prepare_rescoring $data/lang_test $rescoring
fi

if stage 2 "Features"; then
  step perturb_data $data/train $data/train_sp
  step augment_data $data/train_sp $data/train_aug
  [[ ! $lattices || ${config[gmm.dir]} ]] || step make_mfcc gmm $data/train $data/train
  step make_mfcc gmm $data/train_sp $data/train_sp
  step make_mfcc hires $data/train_aug $data/train_sp_hires
  for set in dev test; do
    step make_mfcc hires $data/$set $data/${set}_hires
  done
fi

if stage 3 "GMMs, lattices and i-vectors"; then
  if [[ ! $lattices ]]; then
    echo "a flat start needs no GMM"
  elif [[ ${config[gmm.dir]} ]]; then
    step import_gmm $data/lang "$gmm"
  else
    previous=
    for kind in ${config[gmm.models]}; do
      step train_gmm "$kind" $data/train $data/lang "${gmm_dirs[$kind]}" ${previous:+"$previous"}
      previous=${gmm_dirs[$kind]}
    done
  fi
  [[ ! $lattices ]] || step align_lattices $data/train_sp $data/lang "$gmm" "$lattices"

  if [[ ${config[ivectors.dim]} != 0 ]]; then
    step train_ivector_extractor $data/train_sp_hires $extractor
    step extract_ivectors $data/train_sp_hires $extractor 2
    for set in dev test; do
      step extract_ivectors $data/${set}_hires $extractor
    done
  fi
fi

if stage 4 "Chain tree and denominator FST"; then
  step build_chain_graphs $data/train_sp $data/lang $chain ${lattices:+"$lattices"}
fi

if stage 5 "Chain egs"; then
  step get_egs $data/train_sp_hires $chain $chain/egs ${lattices:+"$lattices"}
fi

catch_up 1 "Language model, continued"

if stage 6 "Training"; then
  step train_chain $chain/egs $chain
fi

neural_lm='' is_wanted=False
[[ ${config[lm.neural]} == false ]] || is_wanted=$(call steps.train_neural_lm.is_called_for --lang $data/lang_test)
[[ $is_wanted == False ]] || neural_lm=$data/neural_lm

# If a second pass, a tuned encoder or a neural LM may follow, only dev gets lattices, and the bundle is scored.
decoded=(dev test) first_pass=$chain/decode
[[ ${config[decode.second_pass]} == false && ! $may_tune$neural_lm ]] || decoded=(dev) first_pass=$chain/first_pass

# make_bundle NETWORK_DIR DATA DEV_DIR BUNDLE [NEURAL_LM] [FLAG...]
make_bundle() {
  step make_bundle $corpus $data/lang_test $rescoring "$2" $extractor "$1" "$3" "$4" "$monophones" "${@:5}"
}

# Sets $is_tuned if dev's errors call for fine-tuning the encoder, and that then lessens them.
try_tuning() {
  local rival=${first_pass}_dev
  if [[ ${config[decode.second_pass]} == true ]] && tuning_is_called_for $rival; then
    rival=$chain/frozen/decode_dev # only the frozen encoder can have a second pass
    make_bundle $chain $data/dev_hires ${first_pass}_dev $chain/frozen/model
    step score $data/dev_hires $chain/graph $rival $rival $chain/frozen/model
  fi
  tuning_is_called_for $rival || return 0
  step tune_encoder $data/train_sp_hires $chain $tuned $data/lang
  step make_mfcc hires $data/dev $tuned/dev "${with_tuned[@]}"
  [[ ${CHAINLAB_DRY_RUN:-} ]] || ln -sfn ../graph $tuned/graph
  step draft_bundle $data/lang_test $rescoring $tuned/dev $extractor $tuned $tuned/draft "${with_tuned[@]}"
  step search $tuned/draft $tuned/dev $tuned/decode_dev
  step score $data/dev $chain/graph $tuned/decode_dev $tuned/decode_dev
  if tuning_pays $rival; then is_tuned=1; fi
}

if stage 7 "Decoding"; then
  step make_graph $data/lang_test $chain $chain/graph
  [[ ! $neural_lm ]] || step train_neural_lm $corpus $data/train $data/lang $neural_lm
  if [[ ${config[decode.decoder]} == kaldi ]]; then
    for set in "${decoded[@]}"; do
      step decode $chain $chain/graph $data/${set}_hires ${first_pass}_$set ${rescores:+"$rescoring"}
    done
  else
    step draft_bundle $data/lang_test $rescoring $data/dev_hires $extractor $chain $chain/draft
    for set in "${decoded[@]}"; do
      step search $chain/draft $data/${set}_hires ${first_pass}_$set
    done
  fi
fi

if stage 8 "Scoring and model bundle"; then
  for set in "${decoded[@]}"; do
    step score $data/$set $chain/graph ${first_pass}_$set ${first_pass}_dev
  done
  is_tuned='' scored=("$data"/{dev,test}_hires)
  try_tuning
  if [[ $is_tuned ]]; then
    scored=("$tuned"/{dev,test})
    step make_mfcc hires $data/test $tuned/test "${with_tuned[@]}"
    make_bundle $tuned $tuned/dev $tuned/decode_dev $chain/model $neural_lm "${with_tuned[@]}"
  else
    make_bundle $chain $data/dev_hires ${first_pass}_dev $chain/model $neural_lm
  fi
  if [[ $first_pass != "$chain/decode" ]]; then
    step score "${scored[0]}" $chain/graph $chain/decode_dev $chain/decode_dev $chain/model
    step score "${scored[1]}" $chain/graph $chain/decode_test $chain/decode_dev $chain/model
  fi
  report $chain
  remark $data/lang_test
  result dev $chain/decode_dev
  result test $chain/decode_test
fi
