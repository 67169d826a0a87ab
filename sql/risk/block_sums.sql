-- One row per block and code: the sum of u (s0), and of u times each numeric column.
{% for block in blocks %}
select
    {{ starts[block.code] }} + cast({{ block.code }} as integer) as cell,
    sum(u) as s0
    {% for j in range(numerics) %}, sum(u * x{{ j }}) as s{{ j + 1 }}{% endfor %}

from {{ rows }}
{{ "where " ~ block.code ~ " <> 0" if block.sparse }}
group by {{ block.code }}
{{ "union all" if not loop.last }}
{% endfor %}
