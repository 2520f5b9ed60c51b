"""Fit the probe that tells whether a sheet makes sense: python -m tools.probe [QUESTIONS...]

`labelled_sheets.jsonl` has sheets that the shipped adapter wrote, which a large model labelled by
how near the formula would come if each quantity had its true value: 1 for a factor of 3, 0.5 for a
factor of 10, and 0 for further off or for wrong logic. A question that is not ours is there only
by its id, and is used if one of the question files has it. All of them take half an hour of a core.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

from fermi_mcts import load_model
from fermi_mcts._default.drafts import Task, read_draft
from fermi_mcts._default.sense import SHIPPED, reading_of
from fermi_mcts._research.questions import read_questions

LABELLED = Path(__file__).with_name("labelled_sheets.jsonl")
LAYERS = (16, 18, 20, 22)
"""Of 36. Earlier and later ones tell less."""
SHRINKAGE = 2000
FOLDS = 4


def labelled(files):
    """Each question that can be had, with its sheets' rows and labels."""
    others = {each.id: each.text for file in files for each in read_questions(file, keyed=True)}
    for line in LABELLED.read_text("utf-8").splitlines():
        entry = json.loads(line)
        if question := entry.get("question") or others.get(entry["id"]):
            yield question, [(text.split("\n"), label) for text, label in entry["sheets"]]


def beginnings(rows):
    """The sheet up to each of its lines. Each learns the whole sheet's label."""
    return [rows[:end] for end in range(1, len(rows) + 1) if read_draft(rows[:end]).lines]


def states_of(model, question, rows):
    return model.states([reading_of(Task(question), each) for each in beginnings(rows)], LAYERS)


def fit(sheets, labels):
    """Logistic regression. A whole sheet counts as much as all its earlier beginnings together."""
    counts = np.array([len(each) - 1 for each in sheets])
    shares = np.concatenate([[*np.ones(count) / max(count, 1), 1] for count in counts])
    states, targets = np.concatenate(sheets), np.repeat(labels, counts + 1)
    mean, size = states.mean(axis=0), states.std(axis=0)
    design = (states - mean) / size

    def loss(parameters):
        bias, weights = parameters[0], parameters[1:]
        logits = design @ weights.astype("f4") + bias
        misses = (shares * (expit(logits) - targets)).astype("f4")
        surprise = shares @ (np.logaddexp(0, logits) - targets * logits)
        slope = np.r_[misses.sum(), misses @ design + SHRINKAGE * weights]
        return surprise + SHRINKAGE / 2 * weights @ weights, slope

    found = minimize(loss, np.zeros(1 + len(mean)), jac=True, method="L-BFGS-B", tol=1e-5).x
    weights = (found[1:] / size).astype("f4")
    return weights, found[0] - weights @ mean


def cross_validated(sheets, labels, questions):
    """Each whole sheet's chance, by a probe that has not seen its question."""
    chances = np.zeros(len(sheets))
    for fold in range(FOLDS):
        is_held = questions % FOLDS == fold
        weights, bias = fit([sheets[n] for n in np.flatnonzero(~is_held)], labels[~is_held])
        chances[is_held] = [expit(sheets[n][-1] @ weights + bias) for n in np.flatnonzero(is_held)]
    return chances


def area_under_curve(chances, labels):
    """How often a sound sheet gets a higher chance than a senseless one."""
    sound, senseless = chances[labels == 1], chances[labels == 0]
    return mannwhitneyu(sound, senseless).statistic / (len(sound) * len(senseless))


def save(sheets, labels, adapter):
    weights, bias = fit(sheets, labels)
    np.savez(SHIPPED, weights=weights, bias=bias, layers=LAYERS, adapter=adapter)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("questions", type=Path, nargs="*")
    model, found = load_model(), []
    for number, (question, written) in enumerate(labelled(parser.parse_args().questions)):
        model.reset()
        found += [(states_of(model, question, rows), label, number) for rows, label in written]
    sheets, labels, questions = zip(*found, strict=True)
    labels, questions = np.array(labels), np.array(questions)
    area = area_under_curve(cross_validated(sheets, labels, questions), labels)
    print(f"{len(sheets):,} sheets of {questions[-1] + 1:,} questions: held-out AUC {area:.3f}")
    save(sheets, labels, model.adapter)


if __name__ == "__main__":
    main()
