# Wikidata's classes by their English names, for the `kind` of a language's rules. Each pattern must match a whole name.
country: "(.+ )?(country|state|nation|kingdom|republic|empire)|state of .+|commonwealth realm"
city: "(.+ )?(city|town|capital|village|settlement|metropolis)|(.+ )?(city|town|capital|comm?une|municipality) (of|in|with) .+|city/town|megacity"
island: "(.+ )?island"
firm: "(.+ )?(business|enterprise|company|manufacturer|record label)"
record_label: record label
team: "(.+ )?(team|club)"
football_club: "(.+ )?football (club|team)"
band: "(.+ )?(band|musical group)"
language: "(.+ )?language"
person: human
