#!/usr/bin/env bash
# Makes the lang directory for decoding: DICT plus lexicon.extra_words, with the language model as
# G.fst. That is lm.arpa if set, CORPUS/lm.arpa with lm.from_corpus, or else an n-gram model that
# knows every word of the lexicon and counts the text of DATA.
#
# usage: steps/prepare_grammar.sh CORPUS DATA DICT LANG

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/lang.sh
source "$lib/lang.sh"
corpus=$1 data=$2 dict=$3 lang=$4
arpa=${config[lm.arpa]} extra_words=${config[lexicon.extra_words]}
[[ $arpa || ${config[lm.from_corpus]} == false ]] || arpa=$corpus/lm.arpa

estimate_lm() {
  local vocabulary=$lang/vocabulary.txt
  tool chainlab.lang.language_model:write_lm_text "$data/text" "$lang" "$lang"
  farcompilestrings --symbols="$vocabulary" --keep_symbols --generate_keys=9 "$lang/sentences.txt" |
    ngramcount --order="${config[lm.order]}" --add_to_symbol_unigram_count=1 |
    ngrammake --method="${config[lm.smoothing]}" |
    ngramprint --ARPA >"$lang/lm.arpa"
  rm "$vocabulary" "$lang/sentences.txt"
}

compile_grammar() {
  arpa2fst --disambig-symbol='#0' --read-symbol-table="$lang/words.txt" "$lang/lm.arpa" "$lang/G.fst"
}

begin "$lang" --settings lm lexicon.{extra_words,silence_probability} \
  --needs "$dict" "${arpa:-$data/text}" ${extra_words:+"$extra_words"} \
  --makes G.fst L_disambig.fst words.txt
write_lang "$dict" "$lang" "${config[lexicon.silence_probability]}" "$extra_words"
if [[ $arpa ]]; then
  tool chainlab.lang.language_model:print_arpa "$arpa" "$lang" >"$lang/lm.arpa"
else
  logged "$lang/log/estimate_lm.log" estimate_lm
fi
logged "$lang/log/compile_grammar.log" compile_grammar
finish
