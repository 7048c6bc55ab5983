#!/usr/bin/env bash
# Fine-tunes model.encoder on DATA, together with the network in FROZEN, which was trained on its
# frames. A chain model takes its pronunciations from LANG. DIR/encoder then serves as a
# model.encoder, and DIR as a training directory with only final.pt. An unfinished run resumes.
#
# usage: steps/tune_encoder.sh DATA FROZEN DIR [LANG]

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
data=$1 frozen=$2 dir=$3 lang=${4:-}
checkpoint=$(decoding_checkpoint "$frozen")

begin "$dir" --settings encoder.tuning_{epochs,rate} --resumes passes=1 \
  --needs "$checkpoint" "$data"/{feats.scp,text} ${lang:+"$frozen/den.fst" "$lang/L.fst"} \
  --makes final.pt encoder/{encoder.json,config.json,model.safetensors} --keeps final.pt \
  --owns tree 0.trans_mdl config.yaml "${training_files[@]/#/training/}" "$logs"

call steps.lib.settings.write_settings --target "$dir/config.yaml"
announce watch "$dir/training"
$train_cmd "$dir/log/tune.log" python -m chainlab.steps steps.tune_encoder.tune \
  --checkpoint "$checkpoint" --lang "${lang:-.}" --data "$data" --settings "$dir/config.yaml" \
  --target "$dir"
[[ ! $lang ]] || cp "$frozen"/{tree,0.trans_mdl} "$dir"
rm -f "$dir"/training/{epoch-*,step-*,best_model,final}.pt
finish
