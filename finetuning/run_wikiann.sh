#!/usr/bin/env bash
# WikiANN, over five seeds. Any flag of `wuglab sweep` or `wuglab ner` overrides the recipe.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH="$PATH:$here/../.venv/bin" exec wuglab sweep --command ner --set "config=$here/recipes/wikiann.yaml" \
  --seeds 11 22 33 42 55 --output_dir outputs/wikiann "$@"
