"""The search, on toy problems whose best moves are known."""

import math
from dataclasses import dataclass, field

import pytest

from fermi_mcts._search.tree import Candidate, Node, Search


@dataclass
class Word:
    """Spell a word. A path earns the share of its letters that are right, from the start."""

    secret: str
    letters: str = "abc"
    hints: dict = field(default_factory=dict)
    batches: list = field(default_factory=list)

    def is_finished(self, state):
        return len(state) == len(self.secret) or state.endswith(".")

    def propose(self, states):
        self.batches.append(len(states))
        return [[Candidate(s + x, self.hints.get(x, 0.5)) for x in self.letters] for s in states]

    def conclude(self, states):
        return [state + "." for state in states]

    def judge(self, states):
        return [
            sum(state[: n + 1] == self.secret[: n + 1] for n in range(len(self.secret)))
            / len(self.secret)
            for state in states
        ]


def run(problem, iterations, width=1, exploration=0.5, depth=8, branching=3):
    search = Search(problem, Node(""), exploration, depth, branching)
    ends = [end.state for wave in search.waves(iterations, width) for end in wave]
    return search.root, ends


def nodes(node):
    return [node, *(each for child in node.children for each in nodes(child))]


@pytest.mark.parametrize("width", [1, 4, 16])
def test_the_most_visited_line_is_the_best_one(width):
    node, ends = run(Word("cbca"), 160, width)
    while node.children:
        node = max(node.children, key=lambda child: child.visits)
    assert node.state == "cbca"
    assert len(ends) == 160


def test_expansion_takes_the_best_step_reward_and_never_a_step_twice():
    _, ends = run(Word("aa", hints={"b": 0.9, "c": 0.7}), 3)
    assert ends == ["bb", "cb", "ab"]


def test_a_wave_of_one_makes_the_choices_of_ucb1():
    visits = dict.fromkeys("abc", 1)
    expected = list("abc")
    for total in range(3, 40):
        arm = max(visits, key=lambda x: (x == "b") + 2 * math.sqrt(math.log(total) / visits[x]))
        visits[arm] += 1
        expected.append(arm)
    assert run(Word("b"), 40, exploration=2)[1] == expected


@pytest.mark.parametrize("width", [1, 5])
def test_every_node_holds_the_sum_of_its_children(width):
    root, _ = run(Word("abc"), 37, width, branching=2)
    assert root.visits == 37
    for node in nodes(root):
        assert node.in_flight == 0
        assert len(node.children) <= 2
        if node.children:
            assert node.visits == sum(child.visits for child in node.children)
            assert node.total_reward == pytest.approx(sum(c.total_reward for c in node.children))


def test_a_wave_spreads_out_and_goes_as_one_batch_a_level():
    problem = Word("abc")
    _, ends = run(problem, 3, width=3)
    assert [end[0] for end in ends] == ["a", "b", "c"]
    assert problem.batches == [3, 3, 3]


def test_a_path_is_concluded_at_the_depth_limit_or_a_dead_end():
    assert run(Word("aaaaa"), 1, depth=2)[1] == ["aa."]
    assert run(Word("aaaaa", letters=""), 3)[1] == ["."] * 3
