"""Leaves one match for each thing on the page."""

from collections.abc import Sequence
from dataclasses import replace

from cnnap.marks.checking import Suppressing
from cnnap.search.claims import Claims
from cnnap.search.details import compare_details
from cnnap.search.match import Match
from cnnap.search.sheet import Sheet


def _best_first(claims: Claims) -> list[Match]:
    return sorted(claims.matches, key=lambda match: -match.score)


def suppress_by_area(matches: Sequence[Match], threshold: float, settings: Suppressing) -> list[Match]:
    """For rough poses. Above ``threshold`` the match that explains most area wins, so a whole beats its part."""

    def merit(match: Match) -> tuple[bool, float]:
        passes = match.score >= threshold
        return passes, (match.score - settings.chance * threshold) * match.area if passes else match.score

    claims = Claims(settings.overlap)
    for match in sorted(matches, key=merit, reverse=True):
        if not claims.rivals(match):
            claims.add(match)
    return _best_first(claims)


def _beaten_by(sheet: Sheet, match: Match, rivals: Sequence[Match], settings: Suppressing) -> list[Match] | None:
    """The rivals that must go if ``match`` is kept, or None if it loses to one."""
    beaten = []
    for rival in rivals:
        if rival.mark.example.name == match.mark.example.name:
            return None
        details = compare_details(sheet, match, rival, settings)
        if details.shared >= settings.same_ink:
            if details.lead <= settings.doubt * (rival.score - match.score):
                return None
            beaten.append(rival)
    return beaten


def suppress_by_detail(sheet: Sheet, matches: Sequence[Match], threshold: float, settings: Suppressing) -> list[Match]:
    """For exact poses. Of two matches that pass ``threshold`` on the same ink, the details decide.

    So a whole beats its part only if the rest is there too, and a mark may stand in the empty middle of another.
    """
    claims = Claims(settings.overlap)
    for match in sorted(matches, key=lambda match: -match.score):
        rivals = claims.rivals(match)
        passes = match.score >= threshold
        contends = passes or (
            match.score >= settings.contender * threshold and all(r.score >= threshold for r in rivals)
        )
        beaten = None if rivals and not contends else _beaten_by(sheet, match, rivals, settings)
        if beaten and not passes:  # Something is there, and this is the better name for it.
            match = replace(match, score=threshold)
        if beaten is not None:
            for rival in beaten:
                claims.remove(rival)
            claims.add(match)
    return _best_first(claims)
