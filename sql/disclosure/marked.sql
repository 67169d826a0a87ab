-- One row per row of the cohort.
-- in_j: 1 if the row is in cell j, and otherwise null.
-- square_j: its part in the variance of number j, as the model takes that number: imputed and winsorised.
select
    {% for cell in cells %}
    case
        when {{ cell.column }} {{ cell.test }} {{ cell.bound | double if cell.bound is not none }}
            {{- "(" ~ cell.levels | map("text") | join(", ") ~ ")" if cell.levels }}
        then 1
    end as in_{{ loop.index0 }},
    {% endfor %}
    {% for number in numbers %}
    power((
        least(greatest(
            coalesce(cast({{ number.column }} as double), {{ number.fill | double }}),
        {{ number.low | double }}), {{ number.high | double }}) - {{ number.mean | double }}
    ) / {{ number.sd | double }}, 2) as square_{{ loop.index0 }},
    {% endfor %}
    {{ "patient," if by_patient }}
    event
from {{ rows }}
