-- The columns of `source` that the study reads. A whole number that serves as a code is written without decimals,
-- and true or yes is the number 1.
select
    {% for name, field in fields %}
    {% if field.kind == "text" %}
    {{ audit.as_text(name) }} as {{ field.column }},
    {% elif field.kind == "date" %}
    cast({{ name }} as date) as {{ field.column }},
    {% else %}
    nullif({{ audit.as_number(name) }}, 'NaN') as {{ field.column }},
    {% endif %}
    {% endfor %}
from source
{% if widened %}
left join audit_people on audit_people.patient = {{ audit.as_text(id) }}
left join audit_columns on audit_columns.person = audit_people.person
{% endif %}
