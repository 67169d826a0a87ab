-- One row per row of a warehouse table: its columns c0, c1, ..., of whatever type, as numbers and codes f0, f1, ...
-- A flag is read through its text, because only that cast is open to booleans and numbers everywhere.
-- A code that is a number loses a zero fraction, so that 7.0 is the level '7'. NaN is a missing value.
select
    {% for form in forms %}
    {% set column = "c" ~ loop.index0 %}
    {% set text = "trim(cast(" ~ column ~ " as text))" %}
    {% if form in ("flag", "number") %}
    {% set number = "cast(" ~ (text if form == "flag" else column) ~ " as double)" %}
    {% if form == "flag" %}
    case when lower({{ text }}) in ('true', 't', 'yes', 'y') then 1e0 when lower({{ text }}) in ('false', 'f', 'no', 'n') then 0e0 else
    {% endif %}
    {% if target == "bigquery" %}
    case when not isnan({{ number }}) then {{ number }} end
    {% else %}
    nullif({{ number }}, cast('NaN' as double))
    {% endif %}
    {{ "end" if form == "flag" }}
    {% elif form == "numeric_code" %}
    regexp_replace(cast({{ column }} as text), '[.]0+$', '')
    {% else %}
    cast({{ column }} as text)
    {% endif %}
    as f{{ loop.index0 }},
    {% endfor %}
    {{ carried | join(", ") or "0 as patient" }}
from {{ rows }}
