# shellcheck shell=bash
# What the steps of stage 1 share.

# shellcheck disable=SC2154  # step.sh fills it
own_lang=${config[lexicon.lang_dir]}

copy_own_lang() {
  cp -rL --no-preserve=mode "$own_lang"/{*.fst,{words,phones}.txt,oov.{int,txt},topo,phones} "$1"
}

# write_lang DICT LANG
write_lang() {
  call lang.directory.prepare_lang --dict-dir "$1" --lang "$2" \
    --silence-probability "${config[lexicon.silence_probability]}"
}
