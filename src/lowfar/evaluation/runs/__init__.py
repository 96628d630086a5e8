"""Seeds, splits and folds: each scored alone, and then averaged."""
