-- A small table of encodings, strata or baseline hazards, written out for a query that must stand alone.
select *
from (
    values
    {% for row in rows %}({{ row | join(", ") }}){{ ", " if not loop.last }}{% endfor %}

) as written({{ names | join(", ") }})
