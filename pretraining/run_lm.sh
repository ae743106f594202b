#!/usr/bin/env bash
# EntityCS pre-training with whole entity prediction, on the devices of your Accelerate config.
# Any flag overrides the recipe, and --config names another.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH="$PATH:$here/../.venv/bin" exec accelerate launch "$here/run_lm.py" --config "$here/recipes/entitycs_wep.yaml" \
  --output_dir outputs/entitycs "$@"
