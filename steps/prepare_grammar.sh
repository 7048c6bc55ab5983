#!/usr/bin/env bash
# Makes the lang directory for decoding: DICT plus lexicon.extra_words, with the language model as
# G.fst. That is lm.arpa if set, CORPUS/lm.arpa with lm.from_corpus, the G.fst of lexicon.lang_dir
# if it has one, or else an n-gram model that knows every word and counts the text of DATA.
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
  local prior
  prior=$(python -m chainlab.steps.prepare_grammar write-text --text "$data/text" --lang "$lang")
  count_ngrams "$lang" "$prior"
}

compile_grammar() {
  arpa2fst --disambig-symbol='#0' --read-symbol-table="$lang/words.txt" "$lang/lm.arpa" "$lang/G.fst"
}

begin "$lang" --settings lm.{order,smoothing,from_corpus,arpa} \
  lexicon.{lang_dir,extra_words,silence_probability} \
  --needs "${own_lang:-$dict}" "${arpa:-$data/text}" ${extra_words:+"$extra_words"} \
  --makes G.fst L_disambig.fst words.txt \
  --owns "${lang_files[@]}" lm.arpa {sentences,vocabulary}.txt dict "$logs"

if [[ $own_lang ]]; then
  copy_own_lang "$lang"
else
  python -m chainlab.steps.prepare_grammar add-words --corpus "$corpus" --dict-dir "$dict" \
    --target "$lang/dict" --extra "$extra_words" --arpa "$arpa"
  write_lang "$lang/dict" "$lang"
  rm -r "$lang/dict"
fi

if [[ $arpa ]]; then
  python -m chainlab.steps.prepare_grammar print-arpa --arpa "$arpa" --lang "$lang" >"$lang/lm.arpa"
elif [[ ! -f $lang/G.fst ]]; then
  logged "$lang/log/estimate_lm.log" estimate_lm
fi
[[ ! -f $lang/lm.arpa ]] || logged "$lang/log/compile_grammar.log" compile_grammar
finish
