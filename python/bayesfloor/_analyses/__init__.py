"""One module or package for each question. Each computes a result from a `ModelCache`."""
