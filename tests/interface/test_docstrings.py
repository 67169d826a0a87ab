"""Every public class, function and method has a docstring whose example runs."""

import doctest
import inspect

import numpy as np
import pytest
from support import public

import lsa_duck as ld
from lsa_duck.api.coxnet import CoxNetResult
from lsa_duck.api.lsa import LsaResult
from lsa_duck.api.summary import Summary


def public_objects():
    top = [*(getattr(ld, name) for name in ld.__all__), LsaResult, CoxNetResult, Summary]
    classes = [base for item in top if inspect.isclass(item) for base in item.__mro__ if "lsa_duck" in base.__module__]
    methods = [member for kind in classes for name, member in vars(kind).items() if name[0] != "_" and callable(member)]
    return {item.__qualname__: item for item in top + methods}


@pytest.fixture(scope="module")
def names():
    """What the examples take as given; docs/python.md says the same."""
    lung = public("lung")
    y = np.rec.fromarrays([lung["status"] == 2, lung["time"]], names="event,time")
    x = lung[["age", "sex"]]
    return {
        "ld": ld,
        "lung": lung,
        "X": x,
        "y": y,
        "model": ld.CoxPH().fit(x, y),
        "selection": ld.cv_lsa(y, x, folds=3),
    }


@pytest.mark.parametrize("name", public_objects())
def test_it_describes_its_arguments_and_result_and_its_example_runs(name, names, tmp_path):
    item = public_objects()[name]
    text = inspect.getdoc(item)
    if inspect.isfunction(item):
        signature = inspect.signature(item)
        assert ("Returns:" in text) == (signature.return_annotation is not None)
        # Keywords that stand for settings are described together, under **settings.
        written = item.__code__.co_varnames[: item.__code__.co_argcount + item.__code__.co_kwonlyargcount]
        assert [argument for argument in written if argument != "self" and f"    {argument}: " not in text] == []
    examples = doctest.DocTestParser().get_doctest(text, names | {"folder": tmp_path}, name, None, None)
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted and not outcome.failed
