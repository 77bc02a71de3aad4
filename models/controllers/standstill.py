"""Keeps a speed estimate from running away while the car stands on a slope.

An accelerometer cannot tell a slope from an acceleration. Left to it, a standing car would seem to slide, and ABS
would release its brakes. Two rules prevent that:

- Once ABS has ended, only a turning wheel may raise the estimate.
- A car that slides forwards is pushed backwards. So if the road pushes a slow car forwards, it is no faster than its
  fastest wheel.
"""

from ..kit.operations import maximum, minimum, where

SLOW = 5.0  # m/s; at speed, a bump can jolt a sliding car forwards
PUSHED = 0.3  # m/s² on the accelerometer, which is more than its offset and noise


def bounded_speed(speed: float, earlier_speed: float, fastest_wheel: float, ax: float, cut_off_speed: float) -> float:
    """This sample's estimate, lowered as far as those rules ask."""
    highest = where(earlier_speed > cut_off_speed, speed, maximum(earlier_speed, fastest_wheel))
    return minimum(speed, where((speed < SLOW) & (ax > PUSHED), fastest_wheel, highest))
