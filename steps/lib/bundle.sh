# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # step.sh provides config, and the steps take the rest
# What the draft of a chain model's bundle, and so the bundle too, is made from.

# find_parts LANG RESCORING DATA EXTRACTOR CHAIN: sets ${parts[@]}, and a name for each that may lack.
find_parts() {
  checkpoint=$(decoding_checkpoint "$5") extractor_files=() mfcc_config='' large_lm=''
  [[ ${config[ivectors.dim]} == 0 ]] ||
    extractor_files=("$4"/{final.{ie,dubm,mat},global_cmvn.stats,{splice,online_cmvn}.conf})
  [[ ${config[features.front_end]} != mfcc || ${config[model.encoder]} ]] || mfcc_config=$3/mfcc.conf
  [[ ! ${config[lm.rescoring_arpa]}${config[lm.text]} ]] || large_lm=$2/G.carpa
  parts=(
    "$checkpoint" "$5"/{tree,0.trans_mdl,graph/HCLG.fst} "$1/L.fst" "${extractor_files[@]}"
    ${mfcc_config:+"$mfcc_config"} ${large_lm:+"$large_lm"}
  )
}
