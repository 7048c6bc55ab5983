#!/usr/bin/env bash
# Prepares the Mandarin words that Yue Tan has read, with a tenth each held out for dev and test.
# They are fetched, unless corpus.dir names a folder of github.com/hugolpz/audio-cmn's files.
#
# usage: local/mandarin_words_data.sh DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/../steps/lib/step.sh"
dir=$1 source=${config[corpus.dir]}

begin "$dir" --settings corpus --needs ${source:+"$source"} --makes {train,dev,test}/{wav.scp,text} \
  --owns "${corpus_files[@]}"
call corpora.mandarin_words.prepare --target "$dir" --source "$source"
finish
