-- One row: whether each column of guessed.sql holds its marker, which is infinite in a double and else negative.
select
    {% for column in doubles %}bool_or(isinf({{ column }})) is true as {{ column }}, {% endfor +%}
    {% for column in others %}min({{ column }}) < 0 is true as {{ column }}, {% endfor +%}
from {{ rows }}
