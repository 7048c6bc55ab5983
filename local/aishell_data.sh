#!/usr/bin/env bash
# Prepares AISHELL-1: its train, dev and test sets, and its lexicon. It is fetched (15 GB), unless
# corpus.dir names a folder that holds data_aishell and resource_aishell.
#
# usage: local/aishell_data.sh DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/../steps/lib/step.sh"
dir=$1 source=${config[corpus.dir]}

begin "$dir" --settings corpus --needs ${source:+"$source"} \
  --makes {train,dev,test}/{wav.scp,text} dict/lexicon.txt \
  --owns "${corpus_files[@]}" "${dict_files[@]/#/dict/}" wav
call corpora.aishell.prepare --target "$dir" --source "$source"
finish
