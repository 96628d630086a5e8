"""All pairs of a gallery of embeddings, scored block by block."""
