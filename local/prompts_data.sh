#!/usr/bin/env bash
# Prepares Asterisk's English core sounds: train, dev and test sets, and a lexicon.
# They are fetched, unless corpus.dir names Debian's packages or the makers' archive, unpacked.
#
# usage: local/prompts_data.sh DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/../steps/lib/step.sh"
dir=$1 source=${config[corpus.dir]}

begin "$dir" --settings corpus --needs ${source:+"$source"} \
  --makes {train,dev,test}/{wav.scp,text} lexicon.txt \
  --owns "${corpus_files[@]}"
call corpora.prompts.prepare --target "$dir" --source "$source"
finish
