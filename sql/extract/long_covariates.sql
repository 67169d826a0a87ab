-- One row per covariate of a long table, up to a limit.
select distinct cast({{ covariate }} as string) as name
from {{ rows }}
{% if wanted is not none %}
where lower(cast({{ covariate }} as string)) in ({{ wanted | map("lower") | map("text") | join(", ") or "null" }})
{% endif %}
limit {{ limit }}
