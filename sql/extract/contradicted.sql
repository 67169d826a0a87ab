{% from "macros/text.sql" import MARKS %}
-- One row: whether each column of guessed.sql holds its marker.
select
    {% for column, guess in guesses.items() %}
    {{ "bool_or(isinf(" ~ column ~ "))" if guess in MARKS else "min(" ~ column ~ ") < 0" }} is true as {{ column }}{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }}
