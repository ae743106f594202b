# The selection of AO-CHILDES, BabyBERTa's corpus: North American English spoken to children of up to six years.
# CHAT files do not name their collection, so give only those of Eng-NA.
collections: [Eng-NA]
languages: [eng]
max_age_days: 2190
# Run-together spellings, written out. No entry is also an ordinary word.
respellings:
  - gimme=give me
  - lemme=let me
  - gonna=going to
  - wanna=want to
  - gotta=got to
  - hafta=have to
  - hasta=has to
  - hadta=had to
  - needta=need to
  - useta=used to
  - sposta=supposed to
  - oughta=ought to
  - dunno=don't know
  - kinda=kind of
  - sorta=sort of
  - lotsa=lots of
  - outta=out of
  - didja=did you
  - dontcha=don't you
  - gotcha=got you
  - c'mon=come on
  - c'mere=come here
