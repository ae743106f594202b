head_word: first
same_letters: {ά: α, έ: ε, ή: η, ί: ι, ό: ο, ύ: υ, ώ: ω}
features:
  - {kind: band, then: masc pl}
  - {kind: language, name: "ά$", then: neut pl}
  - {name: "[εέ]ς$", then: fem pl}
  - {name: "[ηήαά]$", then: fem}
  - {kind: country, name: "^(?!λ[ίι]βανος|ισημερινός).*[οό]ς$", then: fem}
  - {kind: island, name: "[οό]ς$", then: fem}
  - {name: "([οόηήαά]ς|ήλ)$", then: masc}
  - {kind: person, then: masc}
  - {kind: firm, then: fem}
  - {kind: team, then: fem}
  - {then: neut}
inflects: each word
uninflected: "[A-Za-z]|[βγδζκλμνξπρτφχψ]$"
cases:
  Gen:
    - {number: pl, name: "(ες|οι|α)$", then: ων}
    - {number: pl, name: "(ές|οί|ά)$", then: ών}
    - {name: "ος$", then: ου}
    - {name: "ός$", then: ού}
    - {gender: masc, name: "(?<=[αάηή])ς$", then: ""}
    - {gender: fem, name: "(?<=[αάηή])$", then: ς}
    - {gender: neut, name: "ο$", then: ου}
    - {gender: neut, name: "ό$", then: ού}
  Acc:
    - {number: pl, name: "οι$", then: ους}
    - {gender: masc, number: sg, name: "(?<=[οόαάηή])ς$", then: ""}
    - {gender: fem, number: sg, name: "(?<=[οό])ς$", then: ""}
articles:
  DEF:
    - {gender: masc, number: sg, case: nom, then: ο}
    - {gender: masc, number: sg, case: gen, then: του}
    - {gender: masc, number: sg, case: acc, then: τον}
    - {gender: fem, number: sg, case: nom, then: η}
    - {gender: fem, number: sg, case: gen, then: της}
    - {gender: fem, number: sg, case: acc, then: την}
    - {gender: neut, number: sg, case: nom, then: το}
    - {gender: neut, number: sg, case: gen, then: του}
    - {gender: neut, number: sg, case: acc, then: το}
    - {gender: masc, number: pl, case: nom, then: οι}
    - {gender: masc, number: pl, case: gen, then: των}
    - {gender: masc, number: pl, case: acc, then: τους}
    - {gender: fem, number: pl, case: nom, then: οι}
    - {gender: fem, number: pl, case: gen, then: των}
    - {gender: fem, number: pl, case: acc, then: τις}
    - {gender: neut, number: pl, case: nom, then: τα}
    - {gender: neut, number: pl, case: gen, then: των}
    - {gender: neut, number: pl, case: acc, then: τα}
  PREPDEF:
    - {number: pl, case: gen, then: στων}
    - {gender: fem, case: gen, then: στης}
    - {case: gen, then: στου}
    - {gender: masc, number: pl, then: στους}
    - {gender: fem, number: pl, then: στις}
    - {number: pl, then: στα}
    - {gender: masc, then: στον}
    - {gender: fem, then: στην}
    - {then: στο}
  INDEF:
    - {gender: fem, case: gen, then: μίας}
    - {case: gen, then: ενός}
    - {gender: fem, then: μία}
    - {gender: masc, case: nom, then: ένας}
    - {gender: masc, then: έναν}
    - {then: ένα}
