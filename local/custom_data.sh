#!/usr/bin/env bash
# Prepares your own corpus, from corpus.dir: train, dev and test sets, and unless you give one, a
# lexicon. docs/own-data.md lists the layouts that it reads.
#
# usage: local/custom_data.sh DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/../steps/lib/step.sh"
dir=$1 source=${config[corpus.dir]} aligner=${config[corpus.aligner]}
lexicon=${config[lexicon.lang_dir]:+${config[lexicon.lang_dir]}/words.txt}
lexicon=${lexicon:-${config[lexicon.file]}}

begin "$dir" --settings task corpus text lexicon.{source,file,lang_dir} \
  --needs ${source:+"$source"} ${lexicon:+"$lexicon"} ${aligner:+"$aligner"} \
  --makes {train,dev,test}/{wav.scp,text} \
  --owns "${corpus_files[@]}"
call steps.custom_data.prepare --target "$dir" --jobs "$nj"
finish
