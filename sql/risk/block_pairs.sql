-- One row per pair of blocks and combination of their codes: the sum of u.
-- Where a block's code 0 means that all its columns are 0, those rows add nothing and are passed over.
{% for lead in leads %}
{% set keys = [] %}
{% for code, size, start in lead.partners %}
{% do keys.append(start ~ " + cast(" ~ lead.code ~ " as integer) * " ~ size ~ " + cast(" ~ code ~ " as integer)") %}
{% endfor %}
{{ sql.sum_by_each(keys, "u", rows ~ (" where " ~ lead.code ~ " <> 0" if lead.sparse else ""), lead.many) }}
{{ "union all" if not loop.last }}
{% endfor %}
