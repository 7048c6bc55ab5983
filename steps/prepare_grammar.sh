#!/usr/bin/env bash
# Makes the lang directory for decoding: DICT plus lexicon.extra_words, with the language model as
# G.fst. That is the first of these that there is: lm.arpa; a model of lm.text and the text of DATA,
# tuned on CORPUS/dev; CORPUS/lm.arpa with lm.from_corpus; the G.fst of lexicon.lang_dir; a model of
# the text of DATA. With lm.text, G.carpa is the larger model that rescores lattices.
#
# usage: steps/prepare_grammar.sh CORPUS DATA DICT LANG

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/lang.sh
source "$lib/lang.sh"
corpus=$1 data=$2 dict=$3 lang=$4
arpa=${config[lm.arpa]} extra_words=${config[lexicon.extra_words]}
[[ $arpa || ${config[lm.text]} || ${config[lm.from_corpus]} == false ]] || arpa=$corpus/lm.arpa

texts=() made=() mixing=()
if [[ ${config[lm.text]} ]]; then
  call steps.prepare_grammar.check_texts
  readarray -d '' texts < <(call steps.lib.settings.print_paths --key lm.text)
  [[ ! ${config[lm.mixed_arpa]} ]] || texts+=("${config[lm.mixed_arpa]}")
  [[ ${config[lm.rescoring_arpa]} ]] || made=(G.carpa)
fi
adds_words=
[[ ${config[lm.common_words]}${config[lm.subwords]} == 00 && ${config[lm.whole_dictionary]} == false ]] ||
  adds_words=1
if [[ ${config[lm.text]} || ($adds_words && ! $arpa && ! $own_lang) ]]; then
  mixing=("$corpus"/{{dev,test}/text,text_rules.json})
fi

begin "$lang" --settings lm.{order,smoothing,min_count,from_corpus,arpa,mixed_arpa,min_weight,guessed_words} \
  lm.{text,text_weight,text_words,common_words,whole_dictionary,subwords,graph_ngrams,rescoring_ngrams} \
  lexicon.{g2p,lang_dir,extra_words,silence_probability} ${mixing:+text} \
  --needs "${own_lang:-$dict}" "${arpa:-$data/text}" ${extra_words:+"$extra_words"} "${texts[@]}" \
  --uses "${mixing[@]}" --makes G.fst L_disambig.fst words.txt "${made[@]}" \
  --owns "${lang_files[@]}" lm.arpa G.carpa dict "$logs" \
  {sentences,vocabulary,lm_summary,guessed,guessed_for_lm}.txt

if [[ $own_lang ]]; then
  copy_own_lang "$lang"
else
  call lang_building.new_words.add_words --corpus "$corpus" --dict-dir "$dict" \
    --lang "$lang" --arpa "$arpa"
fi
if [[ ${mixing[*]} || ! ($arpa || -f $lang/G.fst) ]]; then
  call steps.prepare_grammar.estimate --corpus "$corpus" --text "$data/text" --lang "$lang"
fi
if [[ ! $own_lang ]]; then
  write_lang "$lang/dict" "$lang"
  rm -r "$lang/dict"
fi

if [[ $arpa ]]; then
  call steps.prepare_grammar.print_arpa --arpa "$arpa" --lang "$lang" >"$lang/lm.arpa"
  logged "$lang/log/compile_grammar.log" arpa2fst --disambig-symbol='#0' \
    --read-symbol-table="$lang/words.txt" "$lang/lm.arpa" "$lang/G.fst"
fi
finish
