-- One row per level of an encoded factor, written out for a query that must stand alone.
select *
from (
    values
    {% for level, encoding in zip(*columns.values()) %}
    ({{ level | text }}, {{ encoding | double }}){{ "," if not loop.last }}
    {% endfor %}
) as encodings({{ columns | join(", ") }})
