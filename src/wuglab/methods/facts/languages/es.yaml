head_word: first
features:
  - {kind: band, then: masc pl}
  - {kind: country, then: fem}
  - {kind: record_label, then: fem}
  - {kind: football_club, then: fem}
  - {name: "(a|[cs]ión|[dt]ad|umbre)$", then: fem}
articles:
  ART:
    - {gender: fem, then: una}
    - {then: un}
  DEF:
    - {number: pl, then: los}
    - {gender: fem, then: la}
    - {then: el}
