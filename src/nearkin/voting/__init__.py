"""From neighbours to answers. Nothing here sees an index or a feature.

`labels` turns what the user calls a class into a number, `voters` keeps each training row's class
and weight, `settings` and `priors` say how to vote, and `vote` does it.
"""

from nearkin.kernels.weights import TIES, WEIGHTINGS
from nearkin.voting.labels import Labels, encode_labels
from nearkin.voting.settings import (
    TIE_BREAKS,
    ClassWeight,
    Cost,
    VoteSettings,
    Weighting,
    check_k,
    for_each_output,
)
from nearkin.voting.vote import Blend, Reach, Sweep, Tally, Vote, reach, sweep
from nearkin.voting.voters import Voters, alike, check_count, check_voters, read_voters

__all__ = [
    "TIES",
    "TIE_BREAKS",
    "WEIGHTINGS",
    "Blend",
    "ClassWeight",
    "Cost",
    "Labels",
    "Reach",
    "Sweep",
    "Tally",
    "Vote",
    "VoteSettings",
    "Voters",
    "Weighting",
    "alike",
    "check_count",
    "check_k",
    "check_voters",
    "encode_labels",
    "for_each_output",
    "reach",
    "read_voters",
    "sweep",
]
