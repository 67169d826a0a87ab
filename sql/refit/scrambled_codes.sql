-- A long table's entries, with about half of those of one fold's patients taken away, and their other values moved.
-- That changes each code's prevalence and scale, and parts copies. Events keep their codes, as they keep their flags.
with scrambled as (
    select person, min(cast(tag as bigint)) as tag from {{ rows }} where fold = {{ fold }} group by person having max(event) = 0
),
drawn as (
    select *, case when is_spared is null then (tag + code * 40014e0) % 1000003 * (tag % 9973 + code % 9967) % 1009 / 1009 end as draw
    from {{ entries }} as entries
    left join scrambled using (person)
    left join (select code, true as is_spared from {{ spared }}) as spared using (code)
)
select person, code{{ ", case when value = 1 then value else value * coalesce(2 * draw, 1) end as value" if valued }}
from drawn
where draw is null or draw > 0.5
{{ sql.clustered_by("person") }}
