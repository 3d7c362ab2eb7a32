import importlib.util
from pathlib import Path

import numpy as np


def load_wine():
    # Straight from the file: importing sklearn takes longer than the whole experiment.
    package = Path(importlib.util.find_spec("sklearn").origin).parent
    table = np.loadtxt(package / "datasets/data/wine_data.csv", delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1].astype(int)
