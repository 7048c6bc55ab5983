#!/usr/bin/env bash
# The recipe, from audio to word error rate. See ./run.sh --help and docs/stages.md.
#
# `step NAME` runs steps/NAME.sh in the work directory. Each step takes its settings from the
# config, and skips itself if its result is current.

# shellcheck source=steps/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/steps/lib/recipe.sh"

corpus=data/local/corpus
chain=exp/chain

if stage 0 "Corpus"; then
  "$CHAINLAB_ROOT/local/${config[corpus.name]}_data.sh" $corpus
  for set in train dev test; do
    step validate_data $corpus/$set data/$set
  done
fi

if stage 1 "Lexicon and language model"; then
  step prepare_dict $corpus data/train data/local/dict
  step prepare_lang data/local/dict data/lang
  step prepare_grammar $corpus data/train data/local/dict data/lang_test
fi

if stage 2 "Features"; then
  step perturb_data data/train data/train_sp
  for set in train train_sp dev test; do
    step make_mfcc gmm data/$set data/$set
  done
  for set in train_sp dev test; do
    step make_mfcc hires data/$set data/${set}_hires
  done
fi

declare -A gmm_dirs=([mono]=exp/mono [delta]=exp/tri1 [lda_mllt]=exp/tri2 [sat]=exp/tri3)
gmm=${gmm_dirs[${config[gmm.models]##* }]}

if stage 3 "GMMs and alignment lattices"; then
  previous=
  for kind in ${config[gmm.models]}; do
    step train_gmm "$kind" data/train data/lang "${gmm_dirs[$kind]}" ${previous:+"$previous"}
    previous=${gmm_dirs[$kind]}
  done
  step align_lattices data/train_sp data/lang "$gmm" "${gmm}_lats"
fi

if stage 4 "Chain tree and denominator FST"; then
  step build_chain_graphs data/lang "${gmm}_lats" $chain
fi

if stage 5 "Chain egs"; then
  step get_egs data/train_sp_hires "${gmm}_lats" $chain $chain/egs
fi

if stage 6 "Training"; then
  step train_chain $chain/egs $chain
fi

if stage 7 "Decoding"; then
  step make_graph data/lang_test $chain $chain/graph
  for set in dev test; do
    step decode $chain $chain/graph data/${set}_hires $chain/decode_$set
  done
fi

if stage 8 "Scoring and model bundle"; then
  for set in dev test; do
    step score data/$set $chain/graph $chain/decode_$set $chain/decode_dev
  done
  step make_bundle data/lang_test data/dev_hires $chain $chain/graph $chain/decode_dev $chain/model
  result dev $chain/decode_dev
  result test $chain/decode_test
fi
