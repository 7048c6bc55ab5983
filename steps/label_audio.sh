#!/usr/bin/env bash
# Finds the speech in corpus.untranscribed, and recognises it with teacher.model, or else with the
# bundle TEACHER. DIR/labels gets a file for each recording. CORPUS's dev and test are left out.
#
# usage: steps/label_audio.sh TEACHER CORPUS DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
teacher=$1 corpus=$2 dir=$3 audio=${config[corpus.untranscribed]}

begin "$dir" --settings teacher.model corpus.untranscribed --resumes runs=1 \
  --needs ${audio:+"$audio"} "$corpus"/{dev,test}/text --names "$audio" \
  --uses "${config[teacher.model]:-$teacher}"/{,model/}bundle.json \
  --makes num_jobs --owns labels settings.yaml "$logs"

nj=$(call steps.lib.gpus.count_jobs --jobs "$nj" --dispatcher "$decode_cmd" --runtime onnxruntime)
mkdir -p "$dir/labels"
call steps.lib.settings.write_settings --target "$dir/settings.yaml"
$decode_cmd JOB=1:"$nj" "$dir/log/label.JOB.log" \
  OMP_NUM_THREADS=1 python -m chainlab.steps steps.label_audio.label --teacher "$teacher" \
  --held-out "$corpus"/{dev,test} --target "$dir/labels" --job JOB --jobs "$nj" \
  --settings "$dir/settings.yaml"
echo "$nj" >"$dir/num_jobs"
finish
