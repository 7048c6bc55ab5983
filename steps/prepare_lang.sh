#!/usr/bin/env bash
# Makes a lang directory from a dict directory: position-dependent phones, optional silence,
# disambiguation symbols, the HMM topology and the lexicon FSTs. With lexicon.lang_dir, it is a
# copy of that instead.
#
# usage: steps/prepare_lang.sh DICT LANG

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/lang.sh
source "$lib/lang.sh"
dict=$1 lang=$2

begin "$lang" --settings lexicon.{lang_dir,silence_probability} --needs "${own_lang:-$dict}" \
  --makes L.fst L_disambig.fst words.txt phones.txt topo oov.int phones/{sets,roots}.int \
  --owns "${lang_files[@]}" "$logs"
if [[ $own_lang ]]; then
  copy_own_lang "$lang"
else
  write_lang "$dict" "$lang"
fi
finish
