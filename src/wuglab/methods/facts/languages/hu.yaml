sounds:
  # The last vowel that is not neutral decides. An e after a back vowel counts as front.
  A:
    - {name: &back "(?i)[aáoóuú][^aáoóuúeöőüű]*$", then: a}
    - {then: e}
  O:
    - {name: *back, then: o}
    - {name: &rounded "(?i)[öőüű][^aáoóuúeéiíöőüű]*$", then: ö}
    - {then: e}
  Ó:
    - {name: *back, then: ó}
    - {then: ő}
  L:  # A final a, e or o is lengthened.
    - {name: "a$", then: á}
    - {name: "e$", then: é}
    - {name: "o$", then: ó}
cases:
  ACC:
    - {name: "[aeo]$", then: "{L}t"}
    - {name: "(?<=[áéiíóöőuúüű])$|(?<=[aáeéiíoóöőuúüű][jlnrsz])$|(?<=ly|ny|sz|zs)$", then: t}
    - {then: "{O}t"}
  DAT: [{name: "[aeo]?$", then: "{L}n{A}k"}]
  IN+ESS: [{name: "[aeo]?$", then: "{L}b{A}n"}]
  IN+ABL: [{name: "[aeo]?$", then: "{L}b{Ó}l"}]
  ON+ESS:
    - {name: "[aeo]$|(?<=[áéiíóöőuúüű])$", then: "{L}n"}
    - {then: "{O}n"}
  INST:  # Its v becomes the consonant before it.
    - {name: "[aeo]$|(?<=[áéiíóöőuúüű])$", then: "{L}v{A}l"}
    - {name: '(\w)\1(?:[szy])?$', then: '\g<0>{A}l'}
    - {name: '(c(?=s)|[glnt](?=y)|s(?=z)|z(?=s))(.)$', then: '\1\1\2{A}l'}
    - {name: '([b-df-hj-np-tv-xz])$', then: '\1\1{A}l'}
    - {then: "-v{A}l"}
