#!/usr/bin/env bash
# Copies the GMM in gmm.dir, which was trained with LANG's phones, to DIR.
#
# usage: steps/import_gmm.sh LANG DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/gmm.sh
source "$lib/gmm.sh"
lang=$1 dir=$2 source=${config[gmm.dir]}
[[ $source ]] || usage_error "gmm.dir is not set"
call steps.import_gmm.check --source "$source"

begin "$dir" --needs "$source"/{final.mdl,tree} "$lang/phones.txt" \
  --uses "$source"/{final.{mat,alimdl},{cmvn,splice,delta}_opts} --makes final.mdl tree \
  --owns "${gmm_files[@]}"

if [[ -f $source/phones.txt ]] && ! cmp -s <(grep -v '^#' "$source/phones.txt") <(grep -v '^#' "$lang/phones.txt"); then
  echo "$source was trained with other phones than $lang has; set lexicon.lang_dir too" >&2
  exit 1
fi
cp "$source"/{final.mdl,tree} "$dir"
[[ ! -f $source/final.alimdl ]] || cp "$source/final.alimdl" "$dir"
copy_feature_setup "$source" "$dir"
finish
