{% from "macros/ranks.sql" import running_by_eta %}
{% set keys, models = (by + within) | unique | list, range(etas | length) | list %}
-- What concordant_by_rank.sql gives, for any weights and any engine, without forming the pairs.
-- The two time keys of a pair agree down to some digit, where the later row has the greater. So at each digit a row
-- joins the pairing of its own head, and an event those of the heads that differ from its own by a greater last digit.
-- A running sum over eta counts a pairing's pairs. Each pair is in exactly one.
with sides as (
    select {{ keys | commas }}{{ etas | commas }}head * 32 + shift as pairing, true as side, 0e0 as own, weight
    from {{ digits }}
    where head & 7 > 0
    union all
    select {{ keys | commas }}{{ etas | commas }}(head + 1 + cast(step as integer)) * 32 + shift, false, own, 0e0
    from (
        select *, {{ sql.count_to("greater", "step") }}
        from (select *, least(7 - (head & 7), {{ sql.shift_right("span", "shift") }} - head) as greater from {{ digits }}) as counted
        where own > 0 and greater > 0
    ) as events
),
-- The model is a pairing's last digit, since a short key sorts faster.
layered as (
    select {{ keys | commas }}cast(pairing * {{ etas | length }} + model as integer) as pairing, eta, side, own, weight
    from (
        select *, {{ sql.unpivot({"model": models, "eta": etas}) if models[1:] else "0 as model, %s as eta" % etas[0] }}
        from sides
    ) as by_model
)
{% set parts %}
select {{ within | commas }}cast(pairing * {{ etas | length }} + unnest({{ models }}) as integer) as pairing
from (select distinct {{ within | commas }}head * 32 + shift as pairing from {{ digits }} where head & 7 > 0)
{% endset %}
select {{ by | commas }}pairing % {{ etas | length }} as model, sum(own * running) as concordant
from ({{ running_by_eta("layered", within + ["pairing"], parts) }}) as summed
where own > 0
group by {{ by | commas }}pairing % {{ etas | length }}
