#!/usr/bin/env bash
# Prepares CMU's AN4: train, dev and test sets, its lexicon and its unigram LM.
# It is fetched, unless corpus.dir names a copy of github.com/cmusphinx/an4, in WAV or FLAC.
#
# usage: local/an4_data.sh DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/../steps/lib/step.sh"
dir=$1 source=${config[corpus.dir]}

begin "$dir" --settings corpus --needs ${source:+"$source"} \
  --makes {train,dev,test}/{wav.scp,text} lexicon.txt lm.arpa \
  --owns "${corpus_files[@]}"
call corpora.an4.prepare --target "$dir" --source "$source"
finish
