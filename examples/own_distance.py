"""A distance of your own, on items of your own: dishes as sets of ingredients.

The recipes are invented.
"""

from nearkin import KNeighborsClassifier


def unshared(one: list[str], other: list[str]) -> float:
    """The share of all their ingredients that only one of two dishes has."""
    return len(set(one) ^ set(other)) / len(set(one) | set(other))


recipes = [
    ("flour butter sugar egg", "sweet"),
    ("flour butter sugar apple", "sweet"),
    ("milk rice sugar cinnamon", "sweet"),
    ("cream egg sugar vanilla", "sweet"),
    ("flour butter cheese egg", "savoury"),
    ("rice onion garlic pea", "savoury"),
    ("onion garlic tomato basil", "savoury"),
    ("potato onion cheese cream", "savoury"),
]
model = KNeighborsClassifier(n_neighbors=3, metric=unshared, weights="distance")
model.fit([text.split() for text, _ in recipes], [kind for _, kind in recipes])

print(model.explain([["flour", "sugar", "apple", "cinnamon"]])[0])
