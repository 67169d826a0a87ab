{% from "macros/outline.sql" import outline %}
-- One row per name of a code that a patient has, up to a limit. Given some that are `wanted`, it is those instead,
-- whoever has them and however the table writes them.
select
    name,
    {% for count in ["n_rows", "known", "ones", "zeros"] %}cast(sum({{ count }}) as bigint) as {{ count }}, {% endfor +%}
    coalesce(max(largest), 0e0) as largest
from {{ codes }}
{% if wanted %}
where name is null or {{ outline("name") }} in (select {{ outline("cast(wanted as string)") }} from {{ wanted }})
{% else %}
where n_rows > 0
{% endif %}
group by name
limit {{ limit }}
