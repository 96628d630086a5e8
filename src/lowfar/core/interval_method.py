"""How intervals are found, as a signature names it."""

#: It rises whenever a constant or a formula of any interval or paired test changes.
METHOD_VERSION = 1
#: How every method allows for trials that share a source.
SOURCE_MODEL = "beta-binomial"
