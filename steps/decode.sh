#!/usr/bin/env bash
# Runs CHAIN's network over DATA, and has Kaldi search GRAPH, which gives the lattices DIR/lat.JOB.gz.
# With RESCORING, from prepare_rescoring.sh, its LM takes the place of the graph's in them.
#
# usage: steps/decode.sh CHAIN GRAPH DATA DIR [RESCORING]

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
chain=$1 graph=$2 data=$3 dir=$4 rescoring=${5:-}
checkpoint=$(decoding_checkpoint "$chain")

begin "$dir" --settings decode.{beam,lattice_beam,max_active} "rescoring=$rescoring" \
  decoder=kaldi --defaults decoder=kaldi \
  --needs "$checkpoint" "$chain/0.trans_mdl" "$graph/HCLG.fst" "$data/feats.scp" \
  ${rescoring:+"$rescoring/G.carpa"} --uses "$data"/{cmvn,ivector_online}.scp \
  --makes lat.1.gz num_jobs --owns lat.#.gz split "$logs"

rescore=()
[[ ! $rescoring ]] ||
  rescore=(lattice-lmrescore-pruned --add-const-arpa "$rescoring"/G.{fst,carpa} ark:- ark:- \|)

split_data "$data" "$dir/split"
echo "$nj" >"$dir/num_jobs"
# Chain models search at an acoustic scale of 1. Scaling the lattices by 10 afterwards puts the
# best LM weight near 10, as for Kaldi's other models.
$decode_cmd JOB=1:"$nj" "$dir/log/decode.JOB.log" \
  OMP_NUM_THREADS=1 chainlab infer --trust-code --device cpu "$checkpoint" "$dir/split/JOB" ark:- \| \
  latgen-faster-mapped --acoustic-scale=1.0 --allow-partial=true --beam="${config[decode.beam]:-15}" \
  --lattice-beam="${config[decode.lattice_beam]:-8}" --max-active="${config[decode.max_active]:-7000}" \
  "$chain/0.trans_mdl" "$graph/HCLG.fst" ark:- ark:- \| \
  "${rescore[@]}" lattice-scale --acoustic-scale=10 ark:- "ark:| gzip -1 >$dir/lat.JOB.gz"
rm -r "$dir/split"
finish
