-- One row per set of rows: the weighted total of each column, and the sum of each product of two over the units.
-- A unit is a cluster or a patient. Where each row is one, `squares` is the square of its weight.
with units as (
    {% if by_unit %}
    select {{ keys | commas }}1e0 as weight, 1e0 as squares{% for name in columns %}, sum(weight * {{ name }}) as {{ name }}{% endfor +%}
    from {{ rows }}
    group by {{ keys | commas }}unit
    {% else %}
    select {{ keys | commas }}weight, {{ squares }} as squares, {{ columns | join(", ") }} from {{ rows }}
    {% endif %}
)
select
    {{ keys | commas }}count(*) as units
    {% for name in columns %}, sum(weight * {{ name }}) as {{ name }}{% endfor +%}
    {% for a, b in pairs %}, sum(squares * {{ a }} * {{ b }}) as {{ a }}_{{ b }}{% endfor +%}
from units
group by {{ keys | join(", ") }}
