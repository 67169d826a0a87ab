-- One row per patient, with what a code's sums add up. mark, other_mark: two numbers of 31 bits that the id decides.
select
    person,
    fold,
    cast(tag as bigint) as mark,
    cast(tag as bigint) * tag % 2147483629 as other_mark,
    {% if several_rows %}
    sum({{ weight }}) as weight, cast(sum(event) as integer) as events, sum(event * {{ weight }}) as event_weight
    {% else %}
    {{ weight }} as weight, cast(event as integer) as events, event * {{ weight }} as event_weight
    {% endif %}
from {{ rows }}
{{ "group by person, fold, tag" if several_rows }}
