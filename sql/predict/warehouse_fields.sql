{% from "macros/text.sql" import among, FLAGS %}
-- One row per row of a warehouse table: its columns as the numbers and the levels that the model reads.
-- An operand is a flag, or a column inside an expression. It may be a boolean, which not every warehouse casts to a
-- number, or a word such as Y. Any other word becomes infinite, so that its row gets no score.
select
    {{ carried | join(", ") or "0 as patient" }}
    {% for column in numbers %}
    , case when {{ column }}_text is not null then cast({{ column }} as double) end as {{ column }}_field
    {% endfor %}
    {% for column in operands %}
    , case
        when {{ column }}_written = '0' then 0e0
        when {{ column }}_written = '1' then 1e0
        when {{ column }}_text is null then null
        when {{ among("lower(" ~ column ~ "_text)", FLAGS.truth[0] + FLAGS.yes[0]) }} then 1e0
        when {{ among("lower(" ~ column ~ "_text)", FLAGS.truth[1] + FLAGS.yes[1]) }} then 0e0
        when regexp_replace({{ column }}_text, '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$', '') <> ''
            then cast('Infinity' as double)
        {% if target == "postgres" %}
        -- The text of a single-precision number is not its value as a double.
        when cast(pg_typeof({{ column }}) as text) = 'real' then cast(cast({{ column }}_text as real) as double)
        {% endif %}
        else cast({{ column }}{{ "" if target in ("duckdb", "spark") else "_text" }} as double)
    end as {{ column }}_field
    {% endfor %}
    {% for column, respelling in codes.items() %}
    , case
        when {{ among(column ~ "_text", respelling.exact or [""]) }} then {{ column }}_text
        {% for plain, level in respelling.by_plain.items() %}
        when {{ column }}_plain = {{ plain | text }} then {{ level | text }}
        {% endfor %}
        else {{ column }}_plain
    end as {{ column }}_field
    {% endfor %}
from {{ rows }}
