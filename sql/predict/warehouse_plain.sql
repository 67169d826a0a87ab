-- One row per row of a warehouse table, with each code in its plain spelling too: a number without the zeros that
-- its type adds. Spark writes a large double as 1.0E7.
select
    *
    {% for column, zeros in codes.items() %}
    , case
        when regexp_replace({{ column }}_text, '^-?[0-9]+[.][0-9]+$', '') = ''
            then regexp_replace({{ column }}_text, {{ zeros | text }}, '')
        {% if target == "spark" %}
        when regexp_replace({{ column }}_text, '^-?[1-9][.][0-9]+E1?[0-9]$', '') = ''
            then regexp_replace(cast(cast({{ column }}_text as decimal(38, 9)) as text), '[.]?0+$', '')
        {% endif %}
        else {{ column }}_text
    end as {{ column }}_plain
    {% endfor %}
from {{ rows }}
