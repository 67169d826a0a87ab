-- One row: each variable's known values, a flag's ones, and a number's moments and quartiles.
select
    count(*) as n_rows,
    sum(stop{{ " - entry" if late_entry }}) as person_time,
    {{ "count(case when competing = 1 then 1 end)" if competing else 0 }} as competing
    {% for v in variables %}, count({{ v.column }}) as known_{{ v.column }}{% endfor +%}
    {% for v in flags %}, count(case when {{ v.column }} = 1 then 1 end) as ones_{{ v.column }}{% endfor +%}
    {% for v in numbers %}
    , avg({{ v.column }}) as mean_{{ v.column }}
    {% set square = "((%s - %s) * (%s - %s))" % ((v.column, v.mean | double) * 2) %}
    , sum({{ square }}) as squares_{{ v.column }}
    , sum({{ square }} * {{ square }}) as fourths_{{ v.column }}
    , {{ sql.quantile("cast(" ~ v.column ~ " as double)", "array(0.25e0, 0.5e0, 0.75e0)" if dialect == "spark" else "[0.25, 0.5, 0.75]") }} as quartiles_{{ v.column }}
    {% endfor %}
from {{ rows }}
