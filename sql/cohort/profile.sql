-- One row: what is needed to accept or refuse the cohort, and a checksum of its content.
-- A role that the study lacks is null here, and so counts nothing.
select
    count(*) as n_rows,
    {{ sql.checksum(content) }} as checksum,
    {% for column in columns %}count({{ column }}) as {{ column }}_known, {% endfor %}

    {% for column in numeric %}
    cast(min({{ column }}) as double) as {{ column }}_low,
    cast(max({{ column }}) as double) as {{ column }}_high,
    avg({{ column }}) as {{ column }}_mean,
    {% endfor %}
    count(case when {{ stop }} < 0 then 1 end) as negative,
    count(case when {{ stop }} = 0 then 1 end) as at_zero,
    count(case when {{ event }} <> 0 and {{ event }} <> 1 then 1 end) as miscoded,
    count(case when {{ entry }} >= {{ stop }} then 1 end) as empty_intervals,
    count(case when {{ weight }} <= 0 then 1 end) as not_positive
from {{ rows }}
