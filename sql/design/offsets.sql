{% from "macros/columns.sql" import part_of %}
-- One row per cohort row, with each sample's offset: the sum of the earlier blocks' linear predictors.
-- A cross-validated block has a predictor for each part of its split, fitted without that part.
select
    *
    {% for name, blocks in sums.items() %}
    , {{ "shift" if shifted else "0e0" }}
        {% for columns in blocks %}
        {% if columns | length == 1 %}
        + {{ columns[0] }}
        {% else %}
        + case {{ part_of(loop.index0, columns | length) }} {% for column in columns %}when {{ loop.index0 }} then {{ column }} {% endfor %}end
        {% endif %}
        {% endfor %}
    as {{ name }}
    {% endfor %}
from {{ rows }}
