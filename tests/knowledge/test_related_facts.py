"""The examples shown to the model before it guesses."""

from fermi_mcts._facts import related_facts


def test_the_nearest_comes_last_and_all_fit_the_unit() -> None:
    facts = related_facts("mass of a grain of wild rice", "g", 3)
    assert len(facts) == 3
    assert facts[-1].name == "mass of a grain of rice"
    assert all(fact.quantity.fits("g") for fact in facts)


def test_sharing_only_a_measure_relates_nothing() -> None:
    assert related_facts("mass of a harpsichord", "kg", 3) == []
    assert related_facts("", None, 3) == []


def test_a_total_is_no_example_for_a_ratio() -> None:
    assert related_facts("people per bakery in France", "", 3) == []


def test_none_may_be_asked_for() -> None:
    assert related_facts("mass of a toy car", "kg", 0) == []
