{% from "macros/columns.sql" import time_key %}
-- One row per value of the keys `by`: for each of the `cases`, the total weight of the comparable pairs.
-- A pair weighs its event's weight in that case times the later row's weight. An entry's negative weight takes its
-- patient out of the pairs of earlier events. Rounding may leave a trace of such weights, so rows are counted too.
with by_key as (
    select
        {{ within | commas }}{{ time_key() }} as time_key,
        sum({{ weight }}) as later,
        sum(sign({{ weight }})) as n_rows
        {% for name, case in cases.items() %}, sum(event * {{ case }}) as {{ name }}{% endfor +%}
    from {{ rows }}
    group by {{ within | commas }}time_key
),
paired as (
    select *, sum(later) over outlasting as later_weight, sum(n_rows) over outlasting as later_rows
    from by_key
    window outlasting as (
        {{ "partition by " ~ within | join(", ") if within }} order by time_key desc rows between unbounded preceding and 1 preceding
    )
)
select {{ by | commas }}count(*) as n_times{% for name in cases %}, sum({{ name }} * later_weight) as {{ name }}{% endfor +%}
from paired
where later_rows > 0
{{ "group by " ~ by | join(", ") if by }}
