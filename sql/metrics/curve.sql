-- One row per set of rows and slot: the Kaplan–Meier curve of any ending, which is any status above 0.
-- mass: its fall there per unit of weight that ends. That is 1 / (n G(t−)), where G is the curve of censoring, in a
-- form that holds with late entry too. The mean of a value, had nobody been censored, is the sum of mass × its total.
with by_slot as (
    select
        {{ keys | commas }}slot,
        sum(weight) as weight,
        sum(greatest(weight, 0e0)) as exits,
        sum(case when status > 0 then weight else 0e0 end) as ended
        {% for name, value in values.items() %}, sum(case when status > 0 then weight * {{ value }} else 0e0 end) as {{ name }}{% endfor +%}
    from {{ rows }}
    group by {{ keys | commas }}slot
),
followed as (
    select *, greatest(sum(weight) over later, ended, 1e-300) as at_risk
    {{ sql.from_in_order("by_slot", "slot desc", "later", keys) }}
),
steps as (
    -- Where everyone at risk ends, a tiny number stands for 0, which has no logarithm.
    select *, ended / at_risk as hazard, ln(greatest(1 - ended / at_risk, 1e-100)) as log_step from followed
),
survived as (
    select *, sum(log_step) over earlier as log_survival
    {{ sql.from_in_order("steps", "slot", "earlier", keys) }}
)
select
    *,
    exp(log_survival) as survival,
    case when ended > 0 then exp(log_survival - log_step) / at_risk else 0e0 end as mass
from survived
