#!/usr/bin/env bash
# Gathers into BUNDLE the generator that ENHANCE has trained.
#
# usage: steps/make_enhancer_bundle.sh ENHANCE BUNDLE

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
checkpoint=$(decoding_checkpoint "$1") bundle=$2

begin "$bundle" --needs "$checkpoint" --makes bundle.json network.pt --owns network.{onnx,weights}
call steps.make_enhancer_bundle.write --checkpoint "$checkpoint" --bundle "$bundle"
finish
