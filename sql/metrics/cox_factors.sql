-- One row per layer and factor of its partial likelihood, as in risk/denominators.sql, for a fit of a column or two.
-- mean_*: the mean of each column and product over the risk set. own_*: the events' share of their own columns.
-- In a fit of the subdistribution, those with a competing event stay at risk for as long as they might be followed.
with by_status as (
    select
        layer, part, status,
        cast(slot as double) as slot,  -- Whole keys would get an array of all that could occur, which costs more to set up.
        count(*) as n_rows,
        sum(weight) as weight,
        max(abs(fitted)) as reach,
        {{ "max(mass)" if subdistribution else "1e0" }} as mass
        {% for x in columns %}, sum(weight * {{ x }}) as own_{{ x }}{% endfor +%}
        {% for name, term in terms.items() %}, sum(weight * ratio * {{ term }}) as {{ name }}{% endfor +%}
    from {{ rows }}
    group by 1, 2, 3, 4
),
-- A slot's events come last, so that their row has the whole risk set.
risk_sets as (
    select
        *,
        max(reach) over later as furthest
        {% for name in terms %}
        , sum({{ name }}) over later
            {{ ("+ sum(case when status = 2 then mass * %s else 0e0 end) over earlier / greatest(mass, 1e-300)" % name) if subdistribution }}
            as all_{{ name }}
        {% endfor %}
    from (select *, 4 * slot + (status + 3) % 4 as place from by_status) as placed
    window
        later as (partition by layer, part order by place desc rows between unbounded preceding and current row),
        earlier as (partition by layer, part order by place rows between unbounded preceding and current row)
),
steps as (
    select *, {{ "n_rows as d, " ~ sql.count_to("n_rows", "k") if ties == "efron" else "1 as d, 0 as k" }}
    from risk_sets
    where status = 1
),
factors as (
    select *, cast(k as double) / d as f, greatest(all_total - total * k / d, 1e-300) as denominator from steps
)
select
    layer, part, slot, furthest, f, denominator, weight / d as share
    {% for x in columns %}, own_{{ x }} / d as own_{{ x }}{% endfor +%}
    {% for name in terms %}, (all_{{ name }} - f * {{ name }}) / denominator as mean_{{ name }}{% endfor +%}
from factors
