#!/usr/bin/env bash
# Trains the bundle DIR/model on teacher.encoder, by a run of the custom recipe on CORPUS. That run's
# work directory is DIR/work, which is removed when it has ended.
#
# usage: steps/train_teacher.sh CORPUS DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
corpus=$1 dir=$2 encoder=${config[teacher.encoder]} own=${config[teacher.config]}
readarray -d '' others < <(call steps.lib.settings.print_paths --key corpus.extra_dirs)

# Another LM does not redo this: the labels would change, and the student be trained again.
begin "$dir" --settings teacher.{encoder,config} corpus.extra_dirs --resumes runs=1 \
  --adds "$own" "${others[@]}" "$encoder"/{config.json,*.safetensors,*.bin} \
  --needs "$corpus"/{train,dev}/text --makes model/bundle.json \
  --owns model work report.html settings.yaml

call steps.train_teacher.write_settings --target "$dir/settings.yaml"
export CHAINLAB_FEATURE_CMD=$feature_cmd CHAINLAB_GMM_CMD=$gmm_cmd CHAINLAB_EGS_CMD=$egs_cmd
export CHAINLAB_TRAIN_CMD=$train_cmd CHAINLAB_DECODE_CMD=$decode_cmd
chainlab run --recipe custom --corpus-dir "$corpus" --work-dir "$dir/work" --nj "$nj" \
  --config "$dir/settings.yaml" ${own:+--config "$own"} 2>&1 |
  sed -u -e '/^Done in /s/; see .*//' -e 's/^/teacher: /' # what it points to is removed below
cp -r "$dir/work/exp/chain"/{model,report.html} "$dir"
rm -r "$dir/work"
finish
