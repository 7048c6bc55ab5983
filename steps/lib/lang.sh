# shellcheck shell=bash
# What the steps of stage 1 share.

# shellcheck disable=SC2154  # step.sh fills it
own_lang=${config[lexicon.lang_dir]}

copy_own_lang() {
  cp -rL --no-preserve=mode "$own_lang"/{*.fst,{words,phones}.txt,oov.{int,txt},topo,phones} "$1"
}

# write_lang DICT LANG
write_lang() {
  python -m chainlab.steps.prepare_lang write-tables --dict-dir "$1" --lang "$2" \
    --silence-probability "${config[lexicon.silence_probability]}"
  logged "$2/log/compile_lexicon.log" compile_lexicon "$2"
}

compile_lexicon() {
  local name
  for name in L L_disambig; do
    fstcompile --isymbols="$1/phones.txt" --osymbols="$1/words.txt" "$1/$name.txt" |
      fstarcsort --sort_type=olabel >"$1/$name.fst"
    rm "$1/$name.txt"
  done
}

# has_cutoff DATA: true if the rare n-grams of DATA's text are to be left out of the LM.
has_cutoff() {
  local min_count
  min_count=$(python -m chainlab.steps.prepare_grammar print-min-count --data "$1") || exit
  ((min_count > 1))
}

# count_ngrams DIR PRIOR: turns DIR/{sentences,vocabulary}.txt into DIR/lm.arpa. Every symbol of the
# vocabulary gets the count PRIOR beyond its own.
count_ngrams() {
  farcompilestrings --symbols="$1/vocabulary.txt" --keep_symbols --generate_keys=9 "$1/sentences.txt" |
    ngramcount --order="${config[lm.order]}" --add_to_symbol_unigram_count="$2" |
    ngrammake --method="${config[lm.smoothing]}" |
    ngramprint --ARPA >"$1/lm.arpa"
  rm "$1"/{sentences,vocabulary}.txt
}
