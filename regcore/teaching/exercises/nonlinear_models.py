"""Exercise generators for exponential curves, zero-inflated amounts, classification and trees."""

import math

import numpy as np
from numpy.random import Generator

from regcore.classification import confusion, cross_entropy
from regcore.linalg.arrays import FloatArray
from regcore.scores import compute_scores
from regcore.teaching.exercises.exercise import (
    Exercise,
    ExerciseGenerator,
    Values,
    sample_choice,
    sample_distinct_integers,
    sample_integer,
)


def _generate_decayed_value(rng: Generator) -> Exercise:
    amplitude = 16 * sample_integer(rng, 2, 6)
    asymptote = 5 * sample_integer(rng, 2, 5)
    half_life = sample_integer(rng, 2, 6)
    half_life_count = sample_integer(rng, 2, 3)
    remainder = amplitude / 2**half_life_count
    values: Values = {
        "size": amplitude,
        "level": asymptote,
        "half_life": half_life,
        "time": half_life * half_life_count,
        "halvings": half_life_count,
        "left": remainder,
    }
    slips = {"no_level": remainder, "all_halved": (amplitude + asymptote) / 2**half_life_count}
    return Exercise(values, remainder + asymptote, slips)


def _generate_half_life(rng: Generator) -> Exercise:
    rate = sample_choice(rng, 0.05, 0.07, 0.1, 0.2, 0.35, 0.5)
    return Exercise({"rate": rate}, math.log(2) / rate, {"time_constant": 1 / rate, "linear": 0.5 / rate})


def _generate_back_transform(rng: Generator) -> Exercise:
    exp_value = sample_choice(rng, 0.5, 0.6, 0.8, 0.9, 2, 3, 5)
    log_value = math.log(exp_value)
    return Exercise({"logged": log_value, "grown": exp_value}, math.expm1(log_value), {"no_minus_one": exp_value})


def _generate_hurdle_mean(rng: Generator) -> Exercise:
    zero_probability = sample_choice(rng, 0.2, 0.3, 0.4, 0.6, 0.7, 0.75, 0.8)
    positive_mean = sample_integer(rng, 4, 15)
    values: Values = {"dry": zero_probability, "wet": 1 - zero_probability, "amount": positive_mean}
    slips = {"wet_only": positive_mean, "dry_chance": zero_probability * positive_mean}
    return Exercise(values, (1 - zero_probability) * positive_mean, slips)


def _generate_odds(rng: Generator) -> Exercise:
    p = sample_choice(rng, 0.2, 0.25, 0.4, 0.6, 0.75, 0.8, 0.9)
    return Exercise({"chance": p, "rest": 1 - p}, p / (1 - p), {"against": (1 - p) / p, "probability": p})


def _generate_odds_ratio(rng: Generator) -> Exercise:
    p = sample_choice(rng, 0.2, 0.25, 0.5, 0.6, 0.75)
    ratio = sample_integer(rng, 2, 4)
    initial_odds = p / (1 - p)
    final_odds = ratio * initial_odds
    values: Values = {"chance": p, "ratio": ratio, "before": initial_odds, "after": final_odds}
    return Exercise(values, final_odds / (1 + final_odds), {"scaled_probability": ratio * p, "odds": final_odds})


def _generate_log_loss(rng: Generator) -> Exercise:
    p = sample_choice(rng, 0.1, 0.2, 0.3, 0.6, 0.75, 0.8, 0.9)
    loss, positive_class_loss = cross_entropy([0, 1], math.log(p / (1 - p)))
    slips = {"other_class": positive_class_loss, "base_ten": loss / math.log(10), "sign": -loss}
    return Exercise({"chance": p, "rest": 1 - p}, loss, slips)


def _generate_precision(rng: Generator) -> Exercise:
    probabilities = np.sort(sample_distinct_integers(rng, 1, 9, 6)) / 10
    y = rng.permutation([0.0, 0, 0, 1, 1, 1])
    threshold = round(probabilities[rng.integers(1, 4)] - 0.05, 2)
    counts = confusion(y, probabilities, threshold)
    values: Values = {
        "chances": probabilities,
        "classes": y,
        "threshold": threshold,
        "hits": float(counts.true_positives),
        "called": float(counts.true_positives + counts.false_positives),
    }
    return Exercise(values, float(counts.precision), {"recall": float(counts.recall)})


def _generate_leaf_value(rng: Generator) -> Exercise:
    x = np.arange(1.0, 6)
    y = sample_distinct_integers(rng, 1, 15, 5)
    threshold = sample_integer(rng, 2, 3) + 0.5
    new_x = threshold + sample_choice(rng, -1.3, -0.3, 0.3, 1.3)
    in_leaf = (x < threshold) == (new_x < threshold)
    values: Values = {"x": x, "y": y, "threshold": threshold, "new": new_x, "leaf": y[in_leaf]}
    return Exercise(values, y[in_leaf].mean(), {"other_leaf": y[~in_leaf].mean(), "all_rows": y.mean()})


def _generate_best_split(rng: Generator) -> Exercise:
    x = np.arange(1.0, 5)
    y = sample_distinct_integers(rng, 1, 9, 4)
    thresholds = x[:-1] + 0.5
    losses = np.array([_compute_sst(y[:index]) + _compute_sst(y[index:]) for index in (1, 2, 3)])
    smallest, second_smallest = np.sort(losses)[:2]
    if second_smallest - smallest < 1:  # A near tie would have two defensible answers.
        return _generate_best_split(rng)
    values: Values = {"x": x, "y": y, "thresholds": thresholds, "totals": losses}
    return Exercise(values, thresholds[losses.argmin()], {"largest": thresholds[losses.argmax()]})


def _compute_sst(y: FloatArray) -> float:
    return compute_scores(y, y).sst


KINDS: frozendict[str, ExerciseGenerator] = frozendict(
    {
        "after_half_lives": _generate_decayed_value,
        "half_life": _generate_half_life,
        "back_transform": _generate_back_transform,
        "hurdle_mean": _generate_hurdle_mean,
        "odds": _generate_odds,
        "odds_ratio": _generate_odds_ratio,
        "log_loss": _generate_log_loss,
        "precision": _generate_precision,
        "leaf_value": _generate_leaf_value,
        "best_split": _generate_best_split,
    }
)
