"""Guess a word's language from the known words that are fewest edits away."""

from nearkin import KNeighborsClassifier

known = {
    "English": "friendship happiness neighbourhood brightness childhood knowledge laughing",
    "German": "Freundschaft Wissenschaft Gesundheit Kindheit Zeitung Ordnung Mädchen",
    "Spanish": "amistad felicidad ciudad canción estación mariposa conocimiento",
}
words = [word for text in known.values() for word in text.split()]
languages = [language for language, text in known.items() for _ in text.split()]

model = KNeighborsClassifier(n_neighbors=3, metric="normalized_levenshtein", weights="distance")
model.fit(words, languages)

print(model.explain(["Mannschaft", "velocidad", "darkness"]))
