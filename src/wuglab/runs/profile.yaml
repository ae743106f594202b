# The parts of a profile. Each is a stage of its sweep, with `settings` for any data, `own` for the data folder or
# `sample` in its place, and a budget's own. `data` is what it needs in that folder.
zorro:
  title: Grammar, Zorro
  command: minimal-pairs
  data: {suite: zorro/zorro}
  optional_data: {frequency_file: zorro/word_frequencies.csv}
  own: {suite_format: zorro}
  quick: {max_pairs: 25}
blimp:
  title: Grammar, BLiMP
  command: minimal-pairs
  data: {suite: blimp}
  own: {suite_format: blimp}
  quick: {max_pairs: 10}
  has_sample: false
syntax:
  title: Syntax
  command: structural-probe
  data: {dataset_name: ud}
  settings: {train_languages: [en], layers: [all], ranks: [64]}
  own: {eval_languages: [en, de, fr, zh]}
  quick: {max_train_samples: 4000, max_eval_samples: 150, num_train_epochs: 10, learning_rate: 3e-3}
  full: {eval_languages: [en, ar, cs, de, es, fa, fi, fr, id, lv, zh]}
  baseline: {baseline: linear}
facts:
  title: Facts
  command: facts
  data: {dataset_name: xfactr}
  own: {languages: [en, fr, ru, zh]}
  quick: {relations: [P30, P36, P37, P1376], max_facts: 15, max_tokens: 3}
  full: {languages: null, max_facts: 200}
transfer:
  title: Entity transfer
  command: ner
  data: {dataset_name: wikiann/xtreme}
  settings:
    {train_languages: [en], per_device_train_batch_size: 16, learning_rate: 5e-5, warmup_steps: 0.1, num_train_epochs: 1}
  own: {eval_languages: [en, de, hi, sw, zh]}
  quick: {max_train_samples: 3000, max_predict_samples: 300, do_eval: false, save_strategy: "no"}
  full: {eval_languages: null, num_train_epochs: 3, max_eval_samples: 2000}
