{% set each = [] %}
{% for j in range(width) %}{% do each.append("x" ~ j) %}{% endfor %}
-- One row per column i: the sums of x_i * x_j. Turning i into rows keeps the statement short, which is
-- what counts when there are few event times.
select i {% for j in range(width) %}, sum(x_i * x{{ j }}) as s{{ j }}{% endfor %}

from (select *, {{ sql.unpivot({"i": range(width), "x_i": each}) }} from {{ rows }}) as by_column
group by i
