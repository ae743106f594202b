uninflected: "[A-Za-z]"
cases:
  LOC: [{then: त}]
