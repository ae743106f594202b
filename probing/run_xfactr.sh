#!/usr/bin/env bash
# X-FACTR in the 22 languages of EntityCS. Give --dataset_name. Any flag of `wuglab facts` overrides the recipe.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH="$PATH:$here/../.venv/bin" exec accelerate launch "$here/run_facts.py" --config "$here/recipes/xfactr.yaml" \
  --output_dir outputs/xfactr "$@"
