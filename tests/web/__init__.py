"""A package, so that the browser closes as soon as its tests are done."""
