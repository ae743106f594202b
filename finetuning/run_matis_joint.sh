#!/usr/bin/env bash
# Slots and intents of MultiATIS++, over five seeds. Any flag of `wuglab sweep` or `wuglab slots` overrides the recipe.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH="$PATH:$here/../.venv/bin" exec wuglab sweep --command slots --set "config=$here/recipes/matis_joint.yaml" \
  --seeds 11 22 33 42 55 --output_dir outputs/matis_joint "$@"
