uninflected: "[A-Za-z]"
cases:
  GEN:
    - {name: "(?<=[া-ৌ])$", then: র}
    - {name: "(?<=[অ-ঔং])$", then: য়ের}
    - {name: "্?$", then: ের}
  LOC:
    - {name: "(?<=া)$", then: য়}
    - {name: "(?<=[ি-ৌ])$", then: তে}
    - {name: "(?<=[অ-ঔং])$", then: য়ে}
    - {name: "্?$", then: ে}
