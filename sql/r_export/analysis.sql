-- One row per analysed row, before any learned preprocessing. A factor is the position of its level, from 1.
select
    {{ key }},
    fold
    {% for role in roles %}
    , cast({{ role }} as double) as {{ role }}
    {% endfor %}
    {% for variable in variables %}
    {% if variable.kind == "factor" %}
    , case {{ variable.column }} {% for level in variable.levels %}when {{ level | text }} then {{ loop.index }} {% endfor %}end
    {% else %}
    , cast({{ variable.column }} as {{ variable.storage }})
    {% endif %}
    as {{ variable.column }}
    {% endfor %}
from {{ rows }}
