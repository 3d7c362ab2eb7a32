import argparse

import numpy as np
from classifiers import MODELS
from data import load_wine

parser = argparse.ArgumentParser()
parser.add_argument("--model", choices=["qda", "lda", "1nn"], default="lda")
args = parser.parse_args()

X, y = load_wine()
predict = MODELS[args.model]
hits = [predict(np.delete(X, i, axis=0), np.delete(y, i), X[i]) == y[i] for i in range(len(y))]
accuracy = np.mean(hits)

print("loaded the Wine data")
print(f"scored {len(hits)} examples")
print(f"{args.model} leave-one-out accuracy: {accuracy:.4f}")
