# From a table of scored pairs to a report on what each metric weighs (Kaster, Zhao and Eger, 2021).
#   wuglab sweep --config explain_metrics --output_dir OUT --set pairs=FILE 'metrics=[bertscore, moverscore, sbert]'
seeds: [42]
stages:
  scores:
    command: metric-scores
    settings: {pairs_file: "${pairs}", metrics: "${metrics}"}
    debug_settings: &few {max_pairs: 50}
  regression:
    command: metric-regression
    settings: {scores_file: "${scores}"}
  adversarial:
    command: metric-adversarial
    after: regression
    settings: {pairs_file: "${pairs}", metrics: "${metrics}", may_be_empty: true}
    debug_settings: *few
  report:
    command: report
    settings:
      runs: ["${scores}", "${regression}", "${adversarial}"]
      names: [scores, regression, adversarial]
