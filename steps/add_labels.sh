#!/usr/bin/env bash
# Makes DATA: the training set SOURCE, and those of the labels in LABELS, from label_audio.sh, that
# reach teacher.min_confidence and are not of CORPUS's dev or test.
#
# usage: steps/add_labels.sh SOURCE LABELS CORPUS DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
source=$1 labels=$2/labels corpus=$3 data=$4

begin "$data" --settings teacher.min_confidence text.{punctuation,rules,language} \
  --needs "$source"/{wav.scp,text} "$labels" "$corpus"/{dev,test}/text --makes wav.scp text \
  --owns "${data_files[@]}" left_out.txt
call corpora.labels.add_labels --source "$source" --labels "$labels" \
  --held-out "$corpus"/{dev,test} --target "$data"
finish
