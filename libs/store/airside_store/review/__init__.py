"""From finished work to merged work: diffs, reviews, comparisons and merges."""
