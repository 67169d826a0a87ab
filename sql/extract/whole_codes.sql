{% from "macros/text.sql" import cleaned, matches %}
-- One row per column of codes in which every value is like 2.0. The search stops at the first that is not.
{% for column in columns %}
select '{{ column }}' as name
from (
    select 1 as is_other
    from {{ rows }}
    where not {{ matches(cleaned(column), "-?[0-9]+[.]0+") }}
    limit 1
) as others
having count(*) = 0
{{ "union all" if not loop.last }}
{% endfor %}
