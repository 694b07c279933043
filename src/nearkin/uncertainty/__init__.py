"""Saying when the model does not know: abstention, conformal sets, and doubtful training labels."""

from nearkin.uncertainty.assessment import Assessment, assess
from nearkin.uncertainty.conformal import calibrate, hold_out
from nearkin.uncertainty.mislabelled import Suspects, suspects

__all__ = ["Assessment", "Suspects", "assess", "calibrate", "hold_out", "suspects"]
