{% from "macros/ranks.sql" import running_to_zero %}
{% set keys = (by + within) | unique | list %}
-- What concordant_by_rank.sql gives, for any weights and any engine, without forming the pairs.
-- The two time keys of a pair agree down to some bit, where the event has 0 and the later row has 1. So among the
-- rows that share the bits above, every event with 0 pairs with every row with 1, and a running sum over eta
-- counts those pairs. Each pair is counted at exactly one bit.
with by_key as (
    select {{ within | commas }}time_key, sum(own) as own, sum(weight) as weight
    from {{ rows }}
    group by {{ within | commas }}time_key
),
bits as (
    select {{ within | commas }}first_key, cast(place as integer) as place
    from (
        select {{ within | commas }}first_key, {{ sql.count_to("n_bits", "place") }}
        from (
            select {{ within | commas }}min(time_key) as first_key,
                cast(floor(log2(max(time_key) - min(time_key) + 1.5e0)) + 1 as integer) as n_bits
            from by_key
            {{ "group by " ~ within | join(", ") if within }}
        ) as spans
    ) as places
),
{% for name, source in {"halved": rows, "halved_keys": "by_key"}.items() %}
{{ name }} as (
    select *, {{ sql.shift_right("time_key - first_key", "(place + 1)") }} * 32 + place as pairing,
        {{ sql.shift_right("time_key - first_key", "place") }} & 1 as late
    from {{ source }}
    {{ "join bits using (" ~ within | join(", ") ~ ")" if within else "cross join bits" }}
),
{% endfor %}
pairings as (
    select {{ keys | commas }}pairing, sum(own * (1 - late)) as own, sum(weight * late) as weight
    from halved_keys
    group by {{ keys | commas }}pairing
),
-- Half of an event comes before the rows with its own eta, and half after them. A pairing's first row takes away
-- whatever rounding has left of the running sum, and its last brings that sum back to 0.
sides as (
    select {{ keys | commas }}pairing, {{ etas | commas }}cast(0 as tinyint) as side, 0e0 as own, weight
    from halved where late = 1
    union all
    select {{ keys | commas }}pairing, {{ etas | commas }}cast(side as tinyint), own / 2, 0e0
    from (select *, {{ sql.unpivot({"side": [-1, 1]}) }} from halved where late = 0 and own > 0) as events
    union all
    select {{ keys | commas }}pairing, {{ "-1e300, " * etas | length }}cast(0 as tinyint), -own, 0e0 from pairings where own > 0
    union all
    select {{ keys | commas }}pairing, {{ "1e300, " * etas | length }}cast(0 as tinyint), 0e0, -weight from pairings where weight <> 0
),
by_model as (
    select *, floor(2 * least(greatest(eta, -1e3), 1e3)) as bucket
    {% if etas | length > 1 %}
    from (select *, {{ sql.unpivot({"model": range(etas | length) | list, "eta": etas}) }} from sides) as layered
    {% else %}
    from (select *, 0 as model, {{ etas[0] }} as eta from sides) as alone
    {% endif %}
)
select {{ by | commas }}model, sum(own * running) as concordant
from ({{ running_to_zero("by_model", "weight", "eta, side", ["model"] + within + ["pairing"]) }}) as counted
where own <> 0
group by {{ by | commas }}model
