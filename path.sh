# shellcheck shell=bash
# `. ./path.sh` puts chainlab, its python and Kaldi's programs on PATH, installing them if need
# be. To use your own Kaldi, export KALDI_ROOT first.

CHAINLAB_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)
"$CHAINLAB_ROOT/local/setup.sh" || return
chainlab_exports=$("$CHAINLAB_ROOT/.venv/bin/python" -m chainlab.recipe.environment) || return
eval "$chainlab_exports"
unset chainlab_exports
