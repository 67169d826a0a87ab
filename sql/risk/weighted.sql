-- One row per interval of one model's sample, with just what its information is summed from.
select
    slot, event, tag, weight > 0 as is_exit, r_0 as r, u_0 as u, residual_0
    {% for code in codes %}, {{ code }}{% endfor %}
    {% for j in range(numerics) %}, x{{ j }}{% endfor %}

from {{ expected }}
