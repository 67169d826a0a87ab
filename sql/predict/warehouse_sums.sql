{% from "macros/scoring.sql" import is_finite %}
-- One row per person who has any of the model's codes: each cause's sum of coefficient times value, and the values of
-- the codes that the model reads as columns. A pair may repeat only if it is 1 each time, and then counts once.
-- faults: the pairs that repeat otherwise, and those of the sums that lack a value, are infinite, or are a bad flag.
with filled as (
    select person_plain, place, coalesce(amount_field, case when is_valueless = 1 then 1e0 end) as amount
    from {{ entries }}
),
by_pair as (
    select
        person_plain,
        place,
        max(amount) as amount,
        count(*) > 1 and count(case when amount = 1e0 then 1 end) < count(*) as is_repeated
    from filled
    group by person_plain, place
),
judged as (
    select
        by_pair.*,
        slope_{{ range(sums | length) | join(", slope_") }},
        case
            when is_repeated then false
            when by_pair.place < {{ pivoted.values() | unique | list | length }} then true
            when is_flag = 1 then coalesce(amount = 0e0 or amount = 1e0, false)
            else coalesce({{ is_finite("amount", largest) }}, false)
        end as is_sound
    from by_pair
    join {{ codes }} as codes on by_pair.place = codes.place
)
select
    person_plain,
    count(case when not is_sound then 1 end) as faults
    {% for name in sums %}, sum(case when is_sound and slope_{{ loop.index0 }} <> 0e0 then slope_{{ loop.index0 }} * amount else 0e0 end) as {{ name }}_sum{% endfor +%}
    {% for name, place in pivoted.items() %}, max(case when place = {{ place }} then amount end) as {{ name }}_amount, count(case when place = {{ place }} then 1 end) as {{ name }}_rows{% endfor +%}
from judged
group by person_plain
