# Every source language on every target, and the best single source of each.
extends: probe_all
sources: each
