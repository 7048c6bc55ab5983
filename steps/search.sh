#!/usr/bin/env bash
# Searches the features in DATA as MODEL, a bundle or its draft, does for users. That gives the
# lattices DIR/lat.JOB.gz, in Kaldi's format, with a state for each frame.
#
# usage: steps/search.sh MODEL DATA DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
model=$1 data=$2 dir=$3
step_name=decode # it writes the same files, so each must see the other's record

begin "$dir" --settings decoder=own --defaults decoder=kaldi \
  --needs "$model/bundle.json" "$data/feats.scp" --makes lat.1.gz num_jobs \
  --owns lat.#.gz split "$logs"

split_data "$data" "$dir/split"
echo "$nj" >"$dir/num_jobs"
$decode_cmd JOB=1:"$nj" "$dir/log/decode.JOB.log" \
  OMP_NUM_THREADS=1 python -m chainlab.steps steps.search.print_lattices --model "$model" \
  --data "$dir/split/JOB" \| gzip -1 \> "$dir/lat.JOB.gz"
rm -r "$dir/split"
finish
