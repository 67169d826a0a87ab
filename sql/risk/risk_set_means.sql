{% set columns = [] %}
{% for block in blocks %}
{% for values in block.dictionary.T %}{% do columns.append(sql.at_code(block.code, loop.index0, values)) %}{% endfor %}
{% endfor %}
{% for j in range(numerics) %}{% do columns.append("x" ~ j) %}{% endfor %}
{% set each = range(columns | length) %}
-- At most two rows per event time, whose cross-product is the risk-set means' part of the information:
--     a S S' - b (S E' + E S') + c E E'  =  z1 z1' + z2 z2'
-- S and E sum r * x over the risk set and over its events. Only Efron's tied events have b, c and a z2.
with by_exit as (
    select
        {# With many slots, a hash table of the slots that occur is far smaller than an array of all that could. #}
        {{ "cast(slot as double)" if many else "slot" }} as slot,
        {{ "event" if tied else "0" }} as is_event
        {% for column in columns %}, sum(r * {{ column }}) as e{{ loop.index0 }}{% endfor %}

    from {{ rows }} as weighted
    {{ sql.join_by_code("weighted", blocks | map(attribute="code") | list, tables) }}
    group by 1, 2
),
accumulated as (
    select
        *
        {% for j in each %}, sum(e{{ j }}) over later as s{{ j }}{% endfor %}

    -- A slot's events come last, so their row holds both E and the whole of S.
    {{ sql.from_in_order("by_exit", "slot desc, is_event", "later") }}
),
loadings as (
    select slot, sqrt(a) as on_s, -b / sqrt(a) as on_e from {{ hazard }} where a > 0
    {% if tied %}
    union all
    select slot, 0e0 as on_s, sqrt(greatest(c - b / a * b, 0e0)) as on_e from {{ hazard }} where c > 0
    {% endif %}
)
select {% for j in each %}on_s * s{{ j }}{{ " + on_e * e" ~ j if tied }} as x{{ j }}{{ ", " if not loop.last }}{% endfor %}

from accumulated
join loadings on accumulated.slot = loadings.slot
{{ "where is_event = 1" if tied }}
