{% import "macros/text.sql" as words %}
-- One row per row of a text file, with columns converted as a sample suggested. A value that does not plainly
-- fit its guess becomes a marker, which contradicted.sql finds. The usual values are tested first, for speed.
select
    {% for column in digits %}
    case {{ column }}
        when '0' then 0::tinyint
        when '1' then 1::tinyint
        else case when {{ words.cleaned(column) }} is not null then (-1)::tinyint end
    end as {{ column }},
    {% endfor %}{% for column, family in flags %}
    coalesce(
        {{ words.flag(column, family) }},
        case when {{ words.cleaned(column) }} is not null then (-1)::tinyint end
    ) as {{ column }},
    {% endfor %}{% for column in whole %}
    case
        when try_cast({{ column }} as bigint)::varchar = {{ column }} then try_cast({{ column }} as bigint)
        when {{ words.cleaned(column) }} is not null then -1
    end as {{ column }},
    {% endfor %}{% for column, mark in numbers %}
    coalesce(
        -- A cast would also take 007, and 1_000. Text below '+' starts with a space.
        case when not (
            ({{ column }} >= '00' and {{ column }} < '0:') or {{ column }} < '+' or contains({{ column }}, '_')
            {{ "or contains(" ~ column ~ ", '.')" if mark == "comma" }}
        ) then try_cast({{ column if mark == "point" else "replace(" ~ column ~ ", ',', '.')" }} as double) end,
        case when {{ words.cleaned(column) }} is not null then 'infinity'::double end
    ) as {{ column }},
    {% endfor %}
    {{ texts | join(", ") }}
from {{ rows }}
