{% from "macros/text.sql" import cleaned %}
-- One row per column and distinct value, with its count. Missing values are left out.
{% set texts = [] %}
{% for column in columns %}{% do texts.append("cast(" ~ column ~ " as string)") %}{% endfor %}
select place, {{ cleaned("written") }} as value, sum(n) as n
from (
    select place, written, count(*) as n
    from (
        select {{ sql.unpivot({"place": range(columns | length) | map("string") | list, "written": texts}) }}
        from {% if limit %}(select {{ columns | join(", ") }} from {{ rows }} limit {{ limit }}) as head{% else %}{{ rows }}{% endif %}

    ) as cells
    group by place, written
) as counted
where {{ cleaned("written") }} is not null
group by 1, 2
