# Each command's flags on a small and a large input, and each Python entry point's call on one text and on 1,000.
# $OUT/NAME-small is the output of a case above it.
commands:
  childes: [--sample, --input $DATA/childes/chat_samples $DATA/childes/childesdb_Bliss.csv $DATA/childes/childesdb_Nelson.csv]
  entitycs: [--sample, --wikipedia $DATA/wikipedia/enwiki-2016-pages-articles.xml.bz2 --wikidata $DATA/wikidata/converted-labels.json.gz]
  idiom-corpus: [--sample, --idioms $DATA/magpie/idioms.csv --train_file $DATA/childes/childes_age_ordered.txt]
  convert: [--sample, --dataset_name $DATA/ud --languages ar cs de en es fa fi fr id lv zh]
  tokenizer: [--sample, --train_file $DATA/childes/childes_age_ordered.txt]
  lm:
    - --config babyberta --sample --max_steps 10
    - --config babyberta --train_file $DATA/magpie/news_sentences.txt --max_steps 100
  add-tokens: [$MBERT --sample, $MBERT --corpus_name $OUT/idiom-corpus-large]
  ner:
    - $MBERT --sample $BRIEFLY
    - --model_name_or_path $OUT/ner-small --test_file $DATA/wikiann/xtreme/test-hi.tsv
  slots:
    - $MBERT --sample $BRIEFLY
    - --model_name_or_path $OUT/slots-small --test_file $DATA/slots/xsid/tr.test.conll $DATA/slots/xsid/ar.test.conll
  wic:
    - $MBERT --sample $BRIEFLY
    - --model_name_or_path $OUT/wic-small --test_file $DATA/xlwic/wic/test/test.data.txt
  idioms:
    - $MBERT --sample $BRIEFLY
    - --model_name_or_path $OUT/idioms-small --test_file $DATA/magpie/typebased_dev.jsonl --max_predict_samples 1000
  minimal-pairs: [$MBERT --sample --max_pairs 5, $MBERT --suite $DATA/blimp --suite_format blimp --max_pairs 3]
  surprisal: [$GPT2 --sample, $GPT2 --test_file $OUT/texts.txt]
  structural-probe: [$MBERT --sample, $MBERT --train_file $DATA/ud/fi/dev.conllu --test_file $DATA/ud/fi/test.conllu]
  label-probe: [$MBERT --sample, $MBERT --train_file $DATA/ud/id/dev.conllu --test_file $DATA/ud/id/test.conllu]
  syntax-map:
    - $MBERT --sample --max_points 500
    - --probe_name_or_path $OUT/structural-probe-large --test_file $DATA/ud/de/test.conllu --max_points 10000
  facts: [$MBERT --sample, $MBERT --dataset_name $DATA/xfactr --languages es --max_facts 20]
  metric-scores:
    - --sample
    - --pairs_file $DATA/metrics/pairs/sts_en.tsv --max_pairs 1000 --metrics chrf bertscore --factors sem lex
  metric-regression: [--sample, --scores_file $DATA/metrics/scored/out_wmt_mono.tsv --layout study-mono]
  metric-adversarial: [--sample, --triples_file $DATA/metrics/adversarial/paws.tsv --metrics bertscore]
  metric-wmt: [--sample, --dataset_name $DATA/metrics/wmt17 --metrics bleu chrf]
  sweep:
    - --command minimal-pairs --sample --methods frequency
    - >-
      --command minimal-pairs --suite $DATA/zorro/zorro --suite_format zorro --methods frequency --seeds 0 1 2 3 4
      --frequency_file $DATA/zorro/word_frequencies.csv --grid '{lowercase: [true, false]}'
  compare: [--sample, --runs $OUT/sweep-large]
  report: [--sample, --runs $OUT/sweep-large $OUT/lm-large $OUT/ner-large $OUT/structural-probe-large $OUT/facts-large]
  profile: [--sample --model_name_or_path $OUT/lm-small]
without_output:
  push: [--folder $OUT/convert-small --repo_id me/wugs --dry_run, --folder $OUT/ner-small --repo_id me/wugs --dry_run]
  download: [--dry_run]
python:
  Scorer: wuglab.Scorer("openai-community/gpt2").sequence_score(texts)
  Tagger: wuglab.Tagger("$OUT/ner-small").predict(texts)
  WordInContext: wuglab.WordInContext("$OUT/wic-small").predict([((own, 0, 1), ("A bank.", 2, 6)) for own in texts])
  IdiomDetector: wuglab.IdiomDetector("$OUT/idioms-small").find_all(texts, idioms)
  IdiomMatcher: list(map(wuglab.IdiomMatcher(idioms).find, texts))
  StructuralProbe: wuglab.StructuralProbe("$OUT/structural-probe-small").parse(texts)
  BlankFiller: wuglab.BlankFiller("$MODEL").fill([own + " [Y]" for own in texts], max_tokens=1)
  MetricScorer: wuglab.MetricScorer("bertscore").score(texts, texts[::-1])
  SpanF1: tags = [["B-X"] * len(own.split()) for own in texts]; wuglab.SpanF1().compute(predictions=tags, references=tags)
  evaluate.load: import evaluate; evaluate.load(wuglab.EVALUATE_MODULE, "chrf").compute(predictions=texts, references=texts)
  load_dataset: import datasets; datasets.load_dataset("$OUT/childes-large", split="train")[:len(texts)]
