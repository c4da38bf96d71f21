"""A table and an HTML parser that the tests of the command line share."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd

ROW_COUNT = 200


def generate_pets(seed, shift=0.0):
    rng = np.random.default_rng(seed)
    kind = np.repeat(["cat", "dog"], ROW_COUNT // 2)
    size = rng.normal(size=ROW_COUNT) + 2 * (kind == "dog")
    return pd.DataFrame(
        {"size": size, "noise": rng.normal(shift, 1, ROW_COUNT), "kind": kind}
    ).round(4)


PETS = generate_pets(0)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.urls = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.urls += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts += [data.strip()] * bool(data.strip())
