-- One row per row of the cohort, with a column for each of some codes. A flag is one bit of a word.
select
    {% for stored, bit in homes %}
    {{ stored if bit is none else "cast((" ~ stored ~ " & " ~ 2 ** bit ~ ") <> 0 as tinyint)" }} as c{{ loop.index0 }}{{ "," if not loop.last }}
    {% endfor %}
from {{ packed }}
