#!/usr/bin/env bash
# Compiles lm.rescoring_arpa for LANG's words into DIR/G.carpa, beside the G.fst that it replaces.
#
# usage: steps/prepare_rescoring.sh LANG DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
lang=$1 dir=$2 arpa=${config[lm.rescoring_arpa]}
[[ $arpa ]] || usage_error "lm.rescoring_arpa is not set"

number_of() {
  awk -v word="$1" '$1 == word { print $2 }' "$lang/words.txt"
}

begin "$dir" --needs "$arpa" "$lang"/{G.fst,words.txt} --makes G.carpa G.fst \
  --owns numbered.arpa "$logs"
call steps.prepare_rescoring.print_arpa --arpa "$arpa" --lang "$lang" >"$dir/numbered.arpa"
logged "$dir/log/compile.log" arpa-to-const-arpa --unk-symbol="$(<"$lang/oov.int")" \
  --bos-symbol="$(number_of '<s>')" --eos-symbol="$(number_of '</s>')" "$dir"/{numbered.arpa,G.carpa}
rm "$dir/numbered.arpa"
cp "$lang/G.fst" "$dir"
finish
