#!/usr/bin/env bash
# Trains a small neural LM into DIR, on lm.text less the sentences of CORPUS's dev and test. Words
# are spelt as in LANG, and phrases that DATA has too are not taken for held-out ones.
#
# usage: steps/train_neural_lm.sh CORPUS DATA LANG DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
corpus=$1 data=$2 lang=$3 dir=$4
[[ ${config[lm.text]} ]] || usage_error "lm.text is not set"
readarray -d '' texts < <(call steps.lib.settings.print_paths --key lm.text)

begin "$dir" --settings lm.text text --needs "$data/text" "$lang/words.txt" "${texts[@]}" \
  --uses "$corpus"/{{dev,test}/text,text_rules.json} \
  --makes network.{onnx,weights} tokenizer.json --owns "$logs"
call steps.train_neural_lm.train --corpus "$corpus" --data "$data" --lang "$lang" --target "$dir"
finish
