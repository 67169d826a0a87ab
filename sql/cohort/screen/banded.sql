-- One row per patient and column, with a level. A number's are its lowest value, its highest and the rest.
with banded as (
    select
        has_event,
        follow_up,
        {% for column, low, high in numbers %}
        case when {{ column }} = {{ low | double }} then 'low' when {{ column }} = {{ high | double }} then 'high' when {{ column }} is not null then 'between' end as {{ column }},
        {% endfor %}
        {{ (factors + ["place"]) | join(", ") }}
    from {{ placed }}
)
select has_event, follow_up, place, {{ sql.unpivot({"position": positions, "level": columns}) }}
from banded
