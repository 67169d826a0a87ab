-- One row per event, in the form that the cross-products read: u is its weight, and each fold is a part.
select {{ weight }} as u, cast(fold - 1 as integer) as part {% for code in codes %}, {{ code }}{% endfor %}{% for x in numerics %}, {{ x }} as x{{ loop.index0 }}{% endfor %}

from {{ rows }}
where event = 1
