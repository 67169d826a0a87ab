{% import "macros/text.sql" as words %}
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
    case
        when {{ words.among("lower(" ~ text ~ ")", words.FLAGS.truth[0] + words.FLAGS.yes[0]) }} then 1e0
        when {{ words.among("lower(" ~ text ~ ")", words.FLAGS.truth[1] + words.FLAGS.yes[1]) }} then 0e0
        else
    {% endif %}
    {% if target == "bigquery" %}
    case when not isnan({{ number }}) then {{ number }} end
    {% else %}
    nullif({{ number }}, cast('NaN' as double))
    {% endif %}
    {{ "end" if form == "flag" }}
    {% elif form == "numeric_code" %}
    regexp_replace({{ words.cleaned(column) }}, '[.]0+$', '')
    {% else %}
    {{ words.cleaned(column) }}
    {% endif %}
    as f{{ loop.index0 }},
    {% endfor %}
    {{ carried | join(", ") or "0 as patient" }}
from {{ rows }}
