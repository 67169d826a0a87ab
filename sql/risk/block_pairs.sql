{% from "macros/columns.sql" import cell %}
{% set groups = [] %}
{% for lead in leads %}
{% set cells = [] %}
{% for code, size, start in lead.partners %}
{% do cells.append(cell([(lead.code, size), (code, 1)], start, parts)) %}
{% endfor %}
{% do groups.append((cells, lead.code ~ " <> 0" if lead.sparse else "true", cells if lead.many else [])) %}
{% endfor %}
-- One row per pair of blocks and combination of their codes: the sum of u.
-- Where a block's code 0 means that all its columns are 0, those rows add nothing and are passed over.
{{ sql.sums_by_cell(groups, ["sum(u) as value"], rows) }}
