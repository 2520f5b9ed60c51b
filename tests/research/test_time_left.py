import heapq
import random

import pytest

from fermi_mcts._research.runner import Workload


def finishing_times(questions, at_once):
    """Of questions that take 60 to 140 seconds, each begun when a seat is free."""
    draw, seats, finished = random.Random(0), [0.0] * at_once, []
    for _ in range(questions):
        finished.append(heapq.heappop(seats) + draw.uniform(60, 140))
        heapq.heappush(seats, finished[-1])
    return sorted(finished)


def test_one_at_a_time_goes_on_at_the_pace_so_far():
    assert Workload(done=30, pending=10, at_once=1).seconds_left(2, 50) == 200


@pytest.mark.parametrize(("questions", "at_once"), [(25, 25), (5, 56), (200, 56), (100, 8)])
def test_side_by_side_the_whole_time_is_foreseen_within_a_factor_of_two(questions, at_once):
    workload, times = Workload(0, questions, at_once), finishing_times(questions, at_once)
    for answered, seconds in enumerate(times, 1):
        assert 0.5 < (seconds + workload.seconds_left(answered, seconds)) / times[-1] < 2
    assert workload.seconds_left(questions, times[-1]) == 0
