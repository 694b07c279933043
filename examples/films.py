"""Is a film action or romance? Count its fights and its kisses.

The films and their counts are invented.
"""

import polars as pl

from nearkin import KNeighborsClassifier

films = pl.DataFrame(
    [
        ("Letters from the Lighthouse", 2, 41, "romance"),
        ("Two Tickets to Lisbon", 4, 33, "romance"),
        ("The Baker's Umbrella", 0, 27, "romance"),
        ("A Duel at the Wedding", 14, 22, "romance"),
        ("Night Freight", 48, 3, "action"),
        ("Crater Patrol II", 61, 1, "action"),
        ("The Last Cable Car", 37, 6, "action"),
        ("Spies on Holiday", 26, 15, "action"),
    ],
    schema=["title", "fights", "kisses", "genre"],
    orient="row",
)
model = KNeighborsClassifier(n_neighbors=3, weights="distance", roles={"title": "id"})
model.fit(films.drop("genre"), films["genre"])

new = pl.DataFrame({"title": ["Storm over Harbour Street"], "fights": [18], "kisses": [24]})
print(model.explain(new)[0])
