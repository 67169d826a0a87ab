-- One row per row of the cohort.
-- in_j: 1 if the row is in cell j, and otherwise null.
-- deviation_j: number j as the model takes it, imputed and winsorised, less its mean and over its range.
select
    {% for cell in cells %}
    case
        when {{ cell.column }} {{ cell.test }} {{ cell.bound | double if cell.bound is not none }}
            {{- "(" ~ cell.levels | map("text") | join(", ") ~ ")" if cell.levels }}
        then 1
    end as in_{{ loop.index0 }},
    {% endfor %}
    {% for number in numbers %}
    (
        least(
            greatest(coalesce({{ number.column }}, {{ number.fill | double }}), {{ number.low | double }}),
            {{ number.high | double }}
        ) - {{ number.mean | double }}
    ) / {{ (number.high - number.low) | double }} as deviation_{{ loop.index0 }},
    {% endfor %}
    {{ "patient," if by_patient }}
    event
from {{ rows }}
