{% set lists = [] %}
{% for j in range(width) %}{% do lists.append("x" ~ j) %}{% endfor %}
-- One row per column j, with all its values as one list. Lists from one run of one aggregate share their order,
-- so this must be computed only once.
select {{ sql.unpivot({"j": range(width), "x": lists}) }}
from (
    select {% for x in lists %}{{ sql.collect(x) }} as {{ x }}{{ ", " if not loop.last }}{% endfor %}

    from {{ rows }}
) as collected
