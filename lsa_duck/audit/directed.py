"""Models with a direction in which to differentiate them. A matrix is checked along one that it cannot choose."""

import hashlib
import math

import numpy as np

from lsa_duck.audit.likelihood import Likelihoods, Model, Rows
from lsa_duck.audit.script import Statement


def drawn_from(matrix: np.ndarray) -> np.ndarray:
    """A vector of length about 1 with no small element, from the matrix's digest."""
    size = matrix.shape[-1]
    drawn = np.frombuffer(hashlib.shake_256(matrix.astype("<f8").tobytes()).digest(size), np.uint8)
    return np.where(drawn & 1, 1.0, -1.0) * (0.5 + (drawn >> 1) / 128) / np.sqrt(size)


def times(array: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The product along the last axis, exactly summed, so that every machine writes the same script."""
    return np.apply_along_axis(math.fsum, -1, array * vector)


def directed(
    likelihoods: Likelihoods, rows: Rows, pairs: list[tuple[np.ndarray, np.ndarray]]
) -> tuple[list[int], Statement, Statement]:
    """For pairs of coefficients and a direction: their items, sql/audit/directed.sql, and its hazard."""
    script = likelihoods.script
    models = [Model(script.item(), beta, direction) for beta, direction in pairs]
    predictors, listed = likelihoods.predictors(rows, models)
    scored = script.view("directed", predictors=predictors, models=listed)
    sums = script.view("prediction_sums", predictions=scored)
    hazard = script.shared("hazard", sums=sums, late_entry=likelihoods.patients.late_entry, ties=likelihoods.ties)
    return [model.item for model in models], scored, hazard
