-- The same rows, each with its influence on the mean of each value: that mean's derivative by the row's weight.
-- A row that ends puts its own value in place of `ahead`, the mean value of those who outlast it. And in every slot
-- that it spends at risk, it dilutes the same effect of the rows that end there.
with outlasting as (
    select
        *
        {% for name in values %}, coalesce(sum(mass * {{ name }}) over later, 0e0) / greatest(survival, 1e-300) as ahead_{{ name }}{% endfor +%}
    from {{ curve }}
    window later as (partition by {{ keys | join(", ") }} order by slot desc rows between unbounded preceding and 1 preceding)
),
diluted as (
    select
        {{ keys | commas }}slot,
        mass as own_mass
        {% for name in values %}
        , ahead_{{ name }}
        , sum(mass * ({{ name }} / at_risk - ahead_{{ name }} * hazard)) over earlier as diluted_{{ name }}
        {% endfor %}
    {{ sql.from_in_order("outlasting", "slot", "earlier", keys) }}
)
select
    {{ (keys + kept) | join(", ") }}
    {% for name, value in values.items() %}
    , case when status > 0 then own_mass * ({{ value }} - ahead_{{ name }}) else 0e0 end - diluted_{{ name }} as {{ name }}
    {% endfor %}
from {{ rows }}
join diluted using ({{ keys | commas }}slot)
