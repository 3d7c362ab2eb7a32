import numpy as np


def gaussian(train, labels, wine, shared_covariance):
    groups = [train[labels == c] for c in np.unique(labels)]
    pooled = sum((len(g) - 1) * np.cov(g.T) for g in groups) / (len(train) - len(groups))
    scores = []
    for g in groups:
        covariance = pooled if shared_covariance else np.cov(g.T)
        d = wine - g.mean(axis=0)
        distance = d @ np.linalg.solve(covariance, d)
        scores.append(2 * np.log(len(g)) - np.linalg.slogdet(covariance)[1] - distance)
    return np.argmax(scores)


def qda(train, labels, wine):
    return gaussian(train, labels, wine, shared_covariance=False)


def lda(train, labels, wine):
    return gaussian(train, labels, wine, shared_covariance=True)


def nearest(train, labels, wine):
    differences = train - wine
    return labels[np.argmin((differences**2).sum(axis=1))]


MODELS = {"qda": qda, "lda": lda, "1nn": nearest}
