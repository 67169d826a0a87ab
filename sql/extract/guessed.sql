{% import "macros/text.sql" as words %}
-- One row per row of a text file, with columns converted as a sample suggested. A value that does not plainly
-- fit its guess becomes a marker, which contradicted.sql finds. The usual values are tested first, for speed.
select
    {% for column, guess in guesses.items() %}
    {% set known = words.cleaned(column) ~ " is not null" %}
    {% if guess == "digits" %}
    case {{ column }} when '0' then 0::tinyint when '1' then 1::tinyint else case when {{ known }} then (-1)::tinyint end end
    {% elif guess in words.FLAGS %}
    coalesce({{ words.flag(column, guess) }}, case when {{ known }} then (-1)::tinyint end)
    {% elif guess == "whole" %}
    case when try_cast({{ column }} as bigint)::varchar = {{ column }} then try_cast({{ column }} as bigint) when {{ known }} then -1 end
    {% elif guess in words.MARKS %}
    coalesce(
        -- A cast would also take 007, and 1_000. Text below '+' starts with a space.
        case when not (
            ({{ column }} >= '00' and {{ column }} < '0:') or {{ column }} < '+' or contains({{ column }}, '_')
            {% if guess == "comma" %}or contains({{ column }}, '.'){% endif %}

        ) then try_cast({{ column if guess == "point" else "replace(" ~ column ~ ", ',', '.')" }} as double) end,
        case when {{ known }} then 'infinity'::double end
    )
    {% else %}
    {{ column }}
    {% endif %}
    as {{ column }}{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }}
