#!/usr/bin/env bash
# Lists in DIR/units.txt the ctc.units of DATA's text. With decode.use_lm, DIR/lm.arpa is an n-gram
# model of those units: lm.arpa if set, or else one that counts that text. Any lm.text is mixed in,
# with a weight that is tuned on CORPUS/dev.
#
# usage: steps/prepare_units.sh DATA DIR CORPUS

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/lang.sh
source "$lib/lang.sh"
data=$1 dir=$2 corpus=$3 arpa=${config[lm.arpa]}

texts=() mixing=()
if [[ ${config[lm.text]} ]]; then
  readarray -d '' texts < <(call steps.lib.settings.print_paths --key lm.text)
  mixing=("$corpus"/{{dev,test}/text,text_rules.json})
fi

begin "$dir" --settings ctc.units decode.use_lm lm.{order,smoothing,min_count,graph_ngrams,arpa} \
  ${texts:+lm.text lm.text_weight text} --uses "${mixing[@]}" \
  --needs "$data/text" ${arpa:+"$arpa"} "${texts[@]}" --makes units.txt \
  --owns lm.arpa {sentences,vocabulary,lm_summary}.txt "$logs"
call steps.prepare_units.write_units --data "$data" --target "$dir" \
  --kind "${config[ctc.units]}"
if [[ ${config[decode.use_lm]} == true && $arpa ]]; then
  call steps.prepare_units.copy_arpa --arpa "$arpa" --units "$dir"
elif [[ ${config[decode.use_lm]} == true ]]; then
  call steps.prepare_units.estimate --corpus "$corpus" --data "$data" --units "$dir"
fi
finish
