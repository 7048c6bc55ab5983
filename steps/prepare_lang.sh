#!/usr/bin/env bash
# Makes a lang directory from a dict directory: position-dependent phones, optional silence,
# disambiguation symbols, the HMM topology and the lexicon FSTs.
#
# usage: steps/prepare_lang.sh DICT LANG

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/lang.sh
source "$lib/lang.sh"
dict=$1 lang=$2

begin "$lang" --settings lexicon.silence_probability --needs "$dict" \
  --makes L.fst L_disambig.fst words.txt phones.txt topo oov.int phones/{sets,roots}.int
write_lang "$dict" "$lang" "${config[lexicon.silence_probability]}"
finish
