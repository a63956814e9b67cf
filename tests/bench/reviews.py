"""A table of long text, with accents, commas, quotes and a few line breaks."""

import csv
import random
from pathlib import Path

FIRST_NAMES = "Zoë José Søren Łukasz Chloé Anna Björn Inês François Mária Çağla John Đặng".split()
SYLLABLES = "mül ler gar cía nø rd kow al ski lé vy ño ř ák son öz türk an de ma".split()
WORDS = """the a and was not very but it for with arrived parcel late quickly colour size again
    très déjà café reçu qualité schön für Rückgabe señor envío rápido não ótimo
    dobrý zásilka 5€ – “fine” good, well, however, "new" 27" it's""".split()


def write_reviews(rows: int, path: Path) -> None:
    """Sentences are drawn from a pool, since making each would take longer than the benchmark."""
    chance = random.Random(1)
    sentences = [
        " ".join(chance.choices(WORDS, k=chance.randint(3, 14))).capitalize() + "."
        for _ in range(min(rows, 50_000))
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["ReviewId", "CustomerName", "Stars", "Title", "Review"])
        for number in range(100_000_000, 100_000_000 + rows):
            surname = "".join(chance.choices(SYLLABLES, k=3)).capitalize()
            gap = "\n" if chance.random() < 0.05 else " "
            title, *review = chance.choices(sentences, k=chance.randint(2, 7))
            name = f"{chance.choice(FIRST_NAMES)} {surname}"
            writer.writerow([number, name, chance.randint(1, 5), title, gap.join(review)])
