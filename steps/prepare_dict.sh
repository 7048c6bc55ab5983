#!/usr/bin/env bash
# Writes the dict directory DICT from lexicon.file (a lexicon or a dict directory), or else from
# CORPUS/dict or CORPUS/lexicon.txt, and reports the words of DATA that it lacks. With lexicon.g2p
# they are guessed, and listed in DICT/guessed.txt.
#
# usage: steps/prepare_dict.sh CORPUS DATA DICT

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
corpus=$1 data=$2 dict=$3
lexicon=$corpus/lexicon.txt
[[ ! -d $corpus/dict ]] || lexicon=$corpus/dict
lexicon=${config[lexicon.file]:-$lexicon}

begin "$dict" --settings lexicon.{file,g2p} --needs "$lexicon" "$data/text" \
  --makes {lexicon,silence_phones,nonsilence_phones,optional_silence}.txt \
  --owns "${dict_files[@]}" guessed.txt
call lang_building.new_words.prepare_dict --corpus "$corpus" --source "$lexicon" \
  --target "$dict" --text "$data/text"
finish
