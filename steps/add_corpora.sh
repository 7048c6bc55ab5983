#!/usr/bin/env bash
# Makes DATA: SOURCE, and the training parts of corpus.extra_dirs.
#
# usage: steps/add_corpora.sh SOURCE DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
source=$1 data=$2
readarray -d '' others < <(call steps.lib.settings.print_paths --key corpus.extra_dirs)

begin "$data" --settings corpus.extra_dirs text.{punctuation,rules,language} \
  --needs "$source"/{wav.scp,text} "${others[@]}" --makes wav.scp text \
  --owns "${data_files[@]}"
call corpora.combining.add_corpora --source "$source" --target "$data"
finish
