# Slots and intents of MASSIVE (FitzGerald et al., 2022), in every locale. EntityCS did not use it: these are the settings for MTOP.
extends: mtop_joint
dataset_name: AmazonScience/massive
eval_languages: null
