head_word: first
features:
  - {kind: language, then: masc}
  - {kind: firm, then: fem}
  - {kind: team, then: fem}
  - {kind: country, name: "^(états|pays-bas$|émirats)", then: masc pl}
  - {kind: country, name: "^(îles|philippines|maldives|seychelles|bahamas|comores|fidji)$", then: fem pl}
  - {kind: country, name: "^(mexique|cambodge|mozambique|zimbabwe|belize|suriname|royaume|empire|maine)", then: masc}
  - {kind: country, name: "e$", then: fem}
  - {name: "(ie|ée|(?<!is)te|[ae]nce|elle|[ie]n?ne|ine|ière|euse|trice|[st]ion)$", then: fem}
articles:
  ARTDEF:
    - {kind: country, number: pl, then: les}
    - {kind: country, name: &vowel "^(?:[aeiouàâäéèêëîïôöœùûü]|hindou|hébreu)", then: "l'"}
    - {kind: country, gender: fem, then: la}
    - {kind: country, then: le}
  PREPDEF:
    - {kind: country, number: pl, then: des}
    - {kind: country, name: *vowel, then: "de l'"}
    - {kind: country, gender: fem, then: de la}
    - {kind: country, then: du}
    - {name: *vowel, then: "d'"}
    - {then: de}
  PREPDEF-à:
    - {kind: country, number: pl, then: aux}
    - {kind: country, name: *vowel, then: "à l'"}
    - {kind: country, gender: fem, then: à la}
    - {kind: country, then: au}
    - {then: à}
  ARTIND:
    - {number: pl, then: des}
    - {gender: fem, then: une}
    - {then: un}
  PREPLOC:
    - {kind: city, then: à}
    - {then: en}
