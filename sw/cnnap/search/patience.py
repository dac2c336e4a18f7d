"""Works down a page's proposals until too many in a row have failed, so that any number of copies can be found."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Patience, Recipe
from cnnap.search.claims import Claims
from cnnap.search.errands import Errand
from cnnap.search.match import Match
from cnnap.search.propose import Proposals
from cnnap.search.twins import Twins

_A4 = 8.3 * 11.7


def weak_failures(settings: Patience, square_inches: float, banks: float, turning: bool) -> int:
    """How many weak proposals in a row may fail on a page. Its area is counted at the finest level's scale."""
    crowd = max(square_inches / _A4, 1) ** settings.by_area * max(banks, 1) ** settings.by_banks
    return round(float(settings.weak_failures * (settings.turning if turning else 1) * crowd))


class Walk:
    """One page's account of what has been found and what has failed.

    A real mark draws proposals of its look-alikes. They say nothing about the rest of the page, so they are counted
    apart, as challenges to its match.
    """

    def __init__(self, recipe: Recipe, proposals: Proposals, weak_allowed: int) -> None:
        self._settings = settings = recipe.patience
        self._proposals = proposals
        self._threshold = recipe.min_mesh_score
        self._weak_allowed = weak_allowed
        marks = len(proposals.marks)
        self._weak_share = min(settings.own_failures, math.ceil(weak_allowed * max(settings.share, 2 / marks)))
        self._strong_share = max(min(settings.own_failures, weak_allowed), settings.strong_failures // marks)
        self._found = Claims(recipe.suppressing.overlap)
        self._weak_failures = 0
        self._failures = Counter[Mark]()
        self._copies = Counter[Mark]()
        self._challenges = Counter[Match]()

    def run(self, check: Callable[[Match], Errand[Match]], twins: Twins) -> Errand[list[Match]]:
        """Every match that was checked."""
        checked = []
        for proposal in self._proposals:
            weak = proposal.score < self._settings.strong
            if self._gives_up_on(proposal.mark, weak):
                continue
            rivals = self._found.rivals(proposal)
            if any(self._shuts_out(rival, proposal, weak) for rival in rivals):
                continue
            match = yield from check(proposal)
            checked.append(match)
            if self._settings.near_miss <= match.score < self._settings.settled:
                self._proposals.allow_neighbours()
            leads = match.score >= self._threshold and all(match.score > rival.score for rival in rivals)
            # A cell reports one label, so even a peak that fails may have hidden a twin's.
            if leads or (not rivals and not weak and match.score >= self._settings.resembles * self._threshold):
                for twin in twins.propose(match):
                    checked.append((yield from check(twin)))
                    match = max(match, checked[-1], key=lambda each: each.score)
            if leads or (not rivals and match.score >= self._threshold):
                self._succeed(proposal, match, rivals)
            elif match.score < self._threshold or any(rival.mark is match.mark for rival in rivals):
                self._fail(proposal, rivals, weak)
        return checked

    def _gives_up_on(self, mark: Mark, weak: bool) -> bool:
        spent = weak and self._weak_failures >= self._weak_allowed
        allowed = 0 if spent else self._weak_share if weak else self._strong_share
        if self._failures[mark] < allowed + self._settings.earned * max(self._copies[mark] - 1, 0):
            return False
        self._proposals.close(mark, self._settings.strong if weak else math.inf)
        if spent:
            self._proposals.close_all_but(self._copies, self._settings.strong)
        return True

    def _shuts_out(self, rival: Match, proposal: Match, weak: bool) -> bool:
        allowed = self._settings.challenges * (1 if weak or rival.score >= self._settings.settled else 2)
        if self._challenges[rival] >= 2 * allowed:
            self._proposals.close_within(rival, math.sqrt(rival.area) * 2)
            return True
        if self._challenges[rival] >= allowed and proposal.area <= self._settings.larger * rival.area:
            self._proposals.close_within(rival, math.sqrt(rival.area * self._settings.larger))
            return True
        return rival.mark is proposal.mark and rival.score >= self._settings.settled

    def _succeed(self, proposal: Match, match: Match, rivals: Sequence[Match]) -> None:
        self._found.add(match)
        if not rivals:
            self._weak_failures = self._failures[match.mark] = self._failures[proposal.mark] = 0
            self._copies[match.mark] += 1

    def _fail(self, proposal: Match, rivals: Sequence[Match], weak: bool) -> None:
        self._challenges.update(rivals)
        self._weak_failures += weak and not rivals
        self._failures[proposal.mark] += all(proposal.area > self._settings.larger * rival.area for rival in rivals)
