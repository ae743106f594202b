#!/usr/bin/env bash
# XL-WiC, over five seeds. Any flag of `wuglab sweep` or `wuglab wic` overrides the recipe.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH="$PATH:$here/../.venv/bin" exec wuglab sweep --command wic --set "config=$here/recipes/xlwic.yaml" \
  --seeds 11 22 33 42 55 --output_dir outputs/xlwic "$@"
