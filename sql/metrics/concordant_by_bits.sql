{% from "macros/columns.sql" import cell, time_key %}
-- What concordant_by_rank.sql gives, for any weights and any engine, without forming the pairs.
-- The two time keys of a pair agree down to some bit, where the event has 0 and the later row has 1. So among the
-- rows that share the bits above, every event with 0 pairs with every row with 1, and a running sum over eta
-- counts those pairs. Each pair is counted at exactly one bit.
with bits as (
    select cast(place as integer) as place
    from (
        select {{ sql.count_to("n_bits", "place") }}
        from (select cast(floor(log2(2 * max(slot) + 1.5e0)) + 1 as integer) as n_bits from {{ scored }}) as longest
    ) as places
),
keyed as (
    select {{ within | commas }}{{ time_key() }} as time_key, event, weight,
        {% for name, case in cases.items() %}{{ case }} as {{ name }}, {% endfor +%}
        {{ sql.unpivot({"model": models, "eta": "eta_" | numbered(models)}) }}
    from {{ scored }}
),
halved as (
    select *, {{ sql.shift_right("time_key", "place") }} as leading_bits
    from keyed
    cross join bits
),
sides as (
    select
        model,
        {{ cell([(sql.shift_right("leading_bits", 1), 32), ("place", 1)]) }} as pairing,
        eta,
        {{ within | commas }}floor(2 * eta) as bucket,
        {% for name in cases %}sum({{ name }} * (1e0 - (leading_bits & 1))) as {{ name }}, {% endfor +%}
        sum(weight * (leading_bits & 1)) as later
    from halved
    where event + (leading_bits & 1) > 0
    group by {{ within | commas }}1, 2, 3
)
select {{ by | commas }}model{% for name in cases %}, sum({{ name }} * (running - later / 2)) as {{ name }}{% endfor +%}
from ({{ sql.running_in_parts("sides", "later", "eta", ["model", "pairing"] + within) }}) as counted
group by {{ by | commas }}model
