-- For each model and column j: the score, the sum of x times the row's observed less expected events.
-- For a model with a direction d, also the j-th element of information × d, which is the fall of the score along d.
with summed as (
    select
        count(*) as n_rows
        {% for residual in names %}
        {% for x in columns %}, sum({{ x }} * {{ residual }}) as {{ residual }}_{{ loop.index0 }}{% endfor %}

        {% endfor %}
    from (select * from {{ design }} where fold <> {{ fold }}) as sample
    join {{ residuals }} as residuals using ({{ key }})
)
select {{ sql.unpivot(cells) }}
from summed
