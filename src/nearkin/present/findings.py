"""What the vote left behind for some queries, as arrays. Nothing is voted a second time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.metrics import Points, count
from nearkin.model import Answers, Evidence, Model
from nearkin.model.rivals import Rivals
from nearkin.present.listing import NAMED_PAST_K, Lines, Listing, last_ties
from nearkin.voting import Reach, reach


class Findings(NamedTuple):
    winners: Ints
    settlers: Ints  # as in a `Tally`
    shares: Floats  # (queries, classes)
    network: Floats  # the same from an ensemble's network alone; no columns if there is none
    tied_rows: Ints  # as far as the k-th
    tied_places: Ints  # how many of the k places are theirs
    listing: Listing
    rivals: Rivals

    @classmethod
    def gather(
        cls, model: Model, queries: Points | None, output: int, n_jobs: int | None
    ) -> Findings:
        voters, k = model.outputs[output], int(model.vote_settings.n_neighbors)
        total = len(model) if queries is None else count(queries)
        shares = Answers.empty(total, voters.classes, True).shares
        winners, settlers, tied_rows, tied_places = np.empty((4, total), np.int64)
        rivals, numbers, limit = Rivals.none(total), np.arange(total), k + NAMED_PAST_K
        pieces: list[Lines] = []

        def note(evidence: Evidence) -> None:
            batch, found = numbers[evidence.places], evidence.neighbors
            tally = evidence.tallies[output]
            winners[batch], settlers[batch] = tally.winners, tally.settlers
            shares[batch] = tally.shares
            tied_rows[batch], tied_places[batch] = last_ties(found, k)
            lines = Lines.of_votes(found, tally.weights, k)
            lines = lines.unfolded(model.rows, limit, batch if queries is None else None)
            foreign = lines.take(voters.labels[lines.rows] != tally.winners[lines.queries])
            first = foreign.take(np.diff(foreign.queries, prepend=-1) != 0)
            rivals.offer(batch[first.queries], first.rows, first.distances)
            pieces.append(lines.summarised(voters.labels, limit).renumbered(batch))

        model.evidence(queries, note, n_jobs, _depth(model, queries is None))
        rivals.complete(model.rows, voters.labels, queries, winners, n_jobs)
        listing = Listing.of(pieces, total)
        network = shares[:, :0]
        if model.ensemble:
            network = model.ensemble.shares(model.rows.points if queries is None else queries)
        return cls(winners, settlers, shares, network, tied_rows, tied_places, listing, rivals)

    @classmethod
    def merge(cls, parts: Sequence[tuple[Ints, Findings]]) -> Findings:
        """Each part comes with the numbers of its queries, and they have each number once."""
        order = np.argsort(np.concatenate([numbers for numbers, _ in parts]))
        fields = zip(*((*one[:-2], *one.rivals) for _, one in parts), strict=True)
        *arrays, rows, distances = (np.concatenate(field)[order] for field in fields)
        pieces = [one.listing.lines.renumbered(numbers) for numbers, one in parts]
        return cls._make([*arrays, Listing.of(pieces, len(order)), Rivals(rows, distances)])

    @property
    def confidence(self) -> Floats:
        return np.take_along_axis(self.shares, self.winners[:, None], axis=1)[:, 0]

    @property
    def nearest(self) -> Floats:
        return self.listing.lines.distances[self.listing.starts[:-1]]

    def of_queries(self, queries: Ints) -> Findings:
        arrays = (field[queries] for field in self[:-2])
        rivals = Rivals._make(field[queries] for field in self.rivals)
        return Findings._make([*arrays, self.listing.of_queries(queries), rivals])


def _depth(model: Model, leaves_one_out: bool) -> Reach:
    """Under ties="first" the vote is blind to a tie for the last place. One more row shows it."""
    settings, rows = model.vote_settings, len(model.rows.searcher) - leaves_one_out
    depth = reach([settings], rows)
    if depth.ties or model.rows.is_graph:
        return depth
    return depth._replace(k=min(int(settings.n_neighbors) + 1, rows))
