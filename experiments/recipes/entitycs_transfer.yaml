# Does EntityCS pre-training help zero-shot NER? Each seed pre-trains, and then fine-tunes beside the plain model.
#   wuglab sweep --config entitycs_transfer --output_dir OUT \
#       --set model=FacebookAI/xlm-roberta-base corpus=huawei-noah/entity_cs wikiann=unimelb-nlp/wikiann
seeds: [11, 22, 33, 42, 55]
stages:
  pretrain:
    command: lm
    settings:
      model_name_or_path: ${model}
      dataset_name: ${corpus}
    grid:
      config: [entitycs_wep]
    debug_settings: {max_steps: 2, max_eval_samples: 2}
  plain:
    command: ner
    settings:
      config: wikiann
      dataset_name: ${wikiann}
    grid:
      model:
        plain: {model_name_or_path: "${model}"}
    debug_settings: &short {max_steps: 2, max_eval_samples: 8, max_predict_samples: 8, eval_languages: [en]}
  switched:
    command: ner
    settings:
      config: wikiann
      dataset_name: ${wikiann}
      model_name_or_path: ${pretrain}
    debug_settings: *short
