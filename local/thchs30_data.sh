#!/usr/bin/env bash
# Prepares THCHS-30 for CTC: its train, dev and test sets, with its own pinyin if those are the
# units. It is fetched (6 GB), unless corpus.dir names a folder that holds data_thchs30.
#
# usage: local/thchs30_data.sh DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/../steps/lib/step.sh"
dir=$1 source=${config[corpus.dir]}

begin "$dir" --settings corpus ctc.units --needs ${source:+"$source"} \
  --makes {train,dev,test}/{wav.scp,text} \
  --owns "${corpus_files[@]}"
call corpora.thchs30.prepare --target "$dir" --source "$source" \
  --units "${config[ctc.units]}"
finish
