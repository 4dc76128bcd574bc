"""Samples of each measure for both products, printed as rows of a table."""

import statistics
from collections import defaultdict

from benchmarks.measuring import percentile


class Figures:
    def __init__(self):
        self.samples = defaultdict(lambda: defaultdict(list))

    def add(self, measure, product, *values):
        self.samples[measure][product.name] += values

    def show(self, measure, unit, *, tail=None, more_is_better=False):
        """The median, or the `tail`. Times are in seconds. The lead is above 1 where Airside is ahead."""
        scale = 1000 if unit.startswith("ms") else 1
        values = {
            name: scale * (percentile(samples, tail) if tail else statistics.median(samples))
            for name, samples in self.samples[measure].items()
        }
        ours, theirs = values["Airside"], values["Multica"]
        lead = ours / theirs if more_is_better else theirs / ours
        name = f"{measure}, p{tail * 100:.0f}" if tail else measure
        floor = f"{values['Floor']:,.2f} {unit}" if "Floor" in values else ""
        print(f"| {name} | {ours:,.2f} {unit} | {theirs:,.2f} {unit} | {lead:.2f} | {floor} |", flush=True)
