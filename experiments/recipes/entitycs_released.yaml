# The four checkpoints that the authors of EntityCS released, and XLM-R, on WikiANN.
#   wuglab sweep --config entitycs_released --output_dir OUT
command: ner
settings:
  config: wikiann
grid:
  model:
    xlmr: {model_name_or_path: FacebookAI/xlm-roberta-base}
    mlm: {model_name_or_path: huawei-noah/EntityCS-39-MLM-xlmr-base}
    wep: {model_name_or_path: huawei-noah/EntityCS-39-WEP-xlmr-base}
    pep_ms: {model_name_or_path: huawei-noah/EntityCS-39-PEP_MS-xlmr-base}
    pep_ms_mlm: {model_name_or_path: huawei-noah/EntityCS-39-PEP_MS_MLM-xlmr-base}
seeds: [11, 22, 33, 42, 55]
debug_settings: {max_steps: 2, max_eval_samples: 8, max_predict_samples: 8, eval_languages: [en]}
