# shellcheck shell=bash
# What the two kinds of lang directory share.

# write_lang DICT LANG SILENCE_PROBABILITY [EXTRA_WORDS]
write_lang() {
  tool chainlab.lang.directory:prepare_lang "$@"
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
