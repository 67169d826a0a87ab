-- One row per event, with u its weight, in the form that the cross-products read.
select weight as u {% for code in codes %}, {{ code }}{% endfor %}{% for j in numerics %}, x{{ j }} as x{{ loop.index0 }}{% endfor %}

from {{ scored }}
where event = 1
