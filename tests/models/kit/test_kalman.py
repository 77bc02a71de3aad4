"""The filter's steps on lists, against the textbook's matrices."""

import numpy as np

from brakebench.models.kit import kalman

ROOT = np.random.default_rng(0).normal(size=(4, 4))
COVARIANCE = ROOT @ ROOT.T


def test_a_correction_is_the_posterior_of_the_information_form():
    states, slopes, surprise, variance = np.arange(4.0), np.array([1, 0, -2, 0.5]), 0.7, 0.3
    after, covariance = kalman.corrected(list(states), list(COVARIANCE.flat), list(slopes), surprise, variance)
    posterior = np.linalg.inv(np.linalg.inv(COVARIANCE) + np.outer(slopes, slopes) / variance)
    np.testing.assert_allclose(np.reshape(covariance, (4, 4)), posterior)
    np.testing.assert_allclose(after, states + posterior @ slopes * surprise / variance)


def test_a_drift_is_the_propagation_through_the_transition_matrix():
    slopes, added = [0.0, -0.1, 0.3, 0.0], [0.1, 0.2, 0.0, 0.4]
    transition = np.eye(4) + np.outer([1, 0, 0, 0], slopes)
    after = kalman.drifted(list(COVARIANCE.flat), slopes, added)
    np.testing.assert_allclose(np.reshape(after, (4, 4)), transition @ COVARIANCE @ transition.T + np.diag(added))
