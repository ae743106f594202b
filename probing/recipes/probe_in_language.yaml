# A probe for each language, scored on that language. Add --baseline random for the control.
extends: probe_all
sources: own
