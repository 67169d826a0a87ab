-- One row per patient, with the fold that the user's own label stands for.
select
    *,
    case label {% for label in labels %}when {{ label | text }} then {{ loop.index }} {% endfor %}end as fold
from {{ patients }}
