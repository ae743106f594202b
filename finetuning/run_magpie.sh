#!/usr/bin/env bash
# Idioms on MAGPIE, over five seeds. Any flag of `wuglab sweep` or `wuglab idioms` overrides the recipe.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH="$PATH:$here/../.venv/bin" exec wuglab sweep --command idioms --set "config=$here/recipes/magpie_span.yaml" \
  --seeds 11 22 33 42 55 --output_dir outputs/magpie "$@"
