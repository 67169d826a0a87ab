-- One row per row of a source, with its columns named by position.
select * from {{ source }} as source({% for place in range(width) %}c{{ place }}{{ ", " if not loop.last }}{% endfor %})
