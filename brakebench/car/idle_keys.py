"""Tells the user of a key that has no effect, and why. Only the keys that were given are looked at."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..fmus.blueprint import Blueprint
from ..models.kit.conditions import Check, Condition
from .lineup import Place, Use
from .settings import Settings


def idle_notes(settings: Settings) -> Iterator[str]:
    """A warning for each reason why some of the given keys do nothing."""
    by_reason = defaultdict(list)
    for name in filter(settings.is_meant, settings.given):
        if name.endswith((".inputs", ".feeds", ".per_wheel")):  # these hold beside those of narrower sections
            continue
        uses = settings.lineup.uses.get(name, [])
        winners = [_key_in(use.place, use.template, settings) for use in uses]
        others = [winner for winner in dict.fromkeys(winners) if winner != name]
        if implied := [other.removesuffix(uses[0].template[2:]) for other in others if other not in settings.given]:
            sections = " and ".join(f"[{section}]" for section in implied)
            yield f"{name} gives way to the file or preset of {sections}. To change that value too, set it there."
        elif uses and name not in winners:
            yield f"{name} has no effect, since {', '.join(others)} hold for all its wheels."
        elif reason := _idle_reason(
            name, [use for use, key in zip(uses, winners, strict=True) if key == name], settings
        ):
            by_reason[reason].append(name)
    for reason, names in by_reason.items():
        verb, comma = "has" if len(names) == 1 else "have", "," if reason.startswith("since") else ""
        yield f"{', '.join(names)} {verb} no effect{comma} {reason}."


def _idle_reason(name: str, uses: list[Use], settings: Settings) -> str | None:
    """Why a key does nothing in any of the places that take their value from it, or None if it acts."""
    if not uses:
        key = settings.known_keys.get(name)
        return key and _reason(key.only_if.failures(settings.__getitem__), settings, None)
    reasons = []
    for place, template, only_if in uses:
        failures = only_if.failures(partial(_value, place, settings=settings))
        if name in settings.origins:
            failures = [check for check in failures if check.name not in place.subsystem.circumstances]
        reason = _reason(failures, settings, place)
        if _is_variant_key(place, template) and isinstance(place.source, Blueprint) and place.is_users:
            is_other = settings[name] in place.subsystem.variants and settings[name] != _value(
                place, template, settings
            )
            reason = f"since the class in {place.source.script} derives from another type" if is_other else None
        if not reason:
            return None
        reasons.append(reason)
    return ", nor ".join(dict.fromkeys(reasons))


def condition_of(name: str, settings: Settings) -> Condition:
    """When a key is active, in terms of the keys of its own section."""
    uses = settings.lineup.uses.get(name)
    if not uses:
        return settings.known_keys[name].only_if
    place, template, only_if = uses[0]
    section = next(section for section in place.sections if template.replace("{}", section, 1) == name)
    return only_if.mapped(lambda check: replace(check, name=check.name.replace("{}", section, 1)))


def _is_variant_key(place: Place, template: str) -> bool:
    return len(place.subsystem.variants) > 1 and template == f"{{}}.{place.subsystem.selector}"


def _key_in(place: Place | None, template: str, settings: Settings) -> str:
    """The key that a place takes a value from. If none gives it, that is the one in the reference."""
    if place is None:
        return template
    names = [template.replace("{}", section, 1) for section in place.sections]
    return next((name for name in names if name in settings.changed), None) or next(
        filter(settings.known_keys.keys().__contains__, names), names[-1]
    )


def _value(place: Place | None, template: str, settings: Settings) -> Any:
    if place and place.built_in and _is_variant_key(place, template):  # `model` can pick a variant too
        return next(name for name, each in place.subsystem.variants.items() if each.fmu == place.built_in.name)
    return settings[_key_in(place, template, settings)]


def _reason(failures: list[Check], settings: Settings, place: Place | None) -> str | None:
    facts = []
    for check in failures:
        key, value = _key_in(place, check.name, settings), _value(place, check.name, settings)
        if check.kind == "is_set" or value is None:
            facts.append(f"{'without' if check.expected else 'with'} {key}")
        else:
            facts.append(f'with {key} = "{value}"' if isinstance(value, str) else f"with {key} = {value:.15g}")
    return " and ".join(dict.fromkeys(facts)) or None
