#!/usr/bin/env bash
# Prepares Mini LibriSpeech, with LibriSpeech's lexicon and small trigram LM. They are fetched,
# unless corpus.dir names a folder with LibriSpeech/, librispeech-lexicon.txt and
# 3-gram.pruned.3e-7.arpa.gz.
#
# usage: local/mini_librispeech_data.sh DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/../steps/lib/step.sh"
dir=$1 source=${config[corpus.dir]}

begin "$dir" --settings corpus --needs ${source:+"$source"} \
  --makes {train,dev,test}/{wav.scp,text} lexicon.txt lm.arpa \
  --owns "${corpus_files[@]}"
call corpora.mini_librispeech.prepare --target "$dir" --source "$source"
finish
