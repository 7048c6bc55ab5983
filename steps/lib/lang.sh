# shellcheck shell=bash
# What the two kinds of lang directory share.

# shellcheck disable=SC2154  # step.sh fills it
own_lang=${config[lexicon.lang_dir]}

copy_own_lang() {
  cp -rL --no-preserve=mode "$own_lang"/{*.fst,{words,phones}.txt,oov.{int,txt},topo,phones} "$1"
}

# write_lang DICT LANG
write_lang() {
  tool chainlab.lang.directory:prepare_lang "$1" "$2" "${config[lexicon.silence_probability]}"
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
