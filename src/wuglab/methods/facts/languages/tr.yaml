sounds:
  I:  # Fourfold harmony with the last vowel.
    - {name: "[aıâAI][^aeıioöuüâîûAEIİOÖUÜ]*$", then: ı}
    - {name: "[ouûOU][^aeıioöuüâîûAEIİOÖUÜ]*$", then: u}
    - {name: "[öüÖÜ][^aeıioöuüâîûAEIİOÖUÜ]*$", then: ü}
    - {then: i}
  A:
    - {name: "[aıouâûAIOU][^aeıioöuüâîûAEIİOÖUÜ]*$", then: a}
    - {then: e}
  D:
    - {name: "[çfhkpsştÇFHKPSŞT]$", then: t}
    - {then: d}
  Y:
    - {name: &possessive "(Cumhuriyeti|Devletleri|Krallığı|İmparatorluğu|Birliği|Adaları)$", then: n}
    - {name: &vowel "[aeıioöuüâîûAEIİOÖUÜ]$", then: y}
  N:
    - {name: *vowel, then: n}
  P:
    - {name: *possessive, then: n}
  Q:  # A proper name is set off from its ending.
    - {name: "[A-ZÇĞİÖŞÜ0-9]", then: "'"}
cases:
  Gen: [{then: "{Q}{N}{I}n"}]
  Acc: [{then: "{Q}{Y}{I}"}]
  Dat: [{then: "{Q}{Y}{A}"}]
  Loc: [{then: "{Q}{P}{D}{A}"}]
  Abl: [{then: "{Q}{P}{D}{A}n"}]
  be: [{then: "'{D}{I}r"}]
