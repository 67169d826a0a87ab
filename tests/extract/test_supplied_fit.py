import pytest

from lsa_duck.errors import OptionError
from lsa_duck.methods.supplied import read_own_fit

R = '"","coef","age","sex"\n"age",0.5,4,-1\n"sex",-0.25,-1,9\n'
SAS = "_TYPE_,_NAME_,age,sex\nPARMS,time,0.5,-0.25\nCOVS,age,5,0\nCOVS,sex,0,8\nCOVM,age,4,-1\nCOVM,sex,-1,9\n"


@pytest.mark.parametrize(
    "content",
    [
        R,
        R.replace(",", ";").replace(".", ","),
        R.replace("\n", ",\r\n").replace("-", "\u2212"),
        "Fitted in R; all patients,May\n" + R,
        'sex,age,coef,""\n-1,4,0.5,age\n9,-1,-0.25,sex\n',
        SAS,
        SAS.replace(",", "\t"),
    ],
)
def test_layouts_give_the_model_based_fit(text_file, content):
    fit = read_own_fit(text_file(content))
    assert (fit.names, fit.b.tolist(), fit.V.tolist()) == (["age", "sex"], [0.5, -0.25], [[4, -1], [-1, 9]])


def test_a_coefficient_that_r_could_not_estimate(text_file):
    with pytest.raises(OptionError, match="collinear"):
        read_own_fit(text_file(R.replace("-0.25", "NA")))
