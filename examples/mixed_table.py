"""Penguins: numbers, categories and blanks in one table, and what to do about doubt."""

import polars as pl

from nearkin import KNeighborsClassifierCV, read_table

penguins = read_table("penguins").sample(fraction=1, shuffle=True, seed=0)
X, y = penguins.drop("species", "year"), penguins["species"]

# Fitting chooses k, the weights, the distance and the scaling. Calibrating needs other rows.
model = KNeighborsClassifierCV().fit(X[:200], y[:200]).calibrate(X[200:300], y[200:300])

explanations = model.explain(X[300:], y[300:])
print(f"{explanations.wrong.sum()} of {len(explanations)} are wrong. The least confident:\n")
unsure = int(explanations.confidence.argmin())
print(explanations[unsure])
print("\nAt 95% coverage its labels are", sorted(model.predict_set(X[300:], 0.95)[unsure]))

# A bill measured in tenths of a millimetre still gets a vote, but it is like no known penguin.
slip = X[300].with_columns(pl.col("bill_length_mm") * 10)
answer = model.assess(slip, max_novelty=2)
print(
    f"A slip of the unit has novelty {answer.novelty[0]:.1f}; the answer is {answer.predictions[0]}"
)
