"""The dumps of Wikipedia and Wikidata."""
