inflector: pymorphy3
uninflected: "[A-Za-z]"
same_letters: {ё: е}
features:
  - {name: "[ая]$", then: fem}
  - {name: "[оеё]$", then: neut}
