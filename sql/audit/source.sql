-- The columns of `source` that the study reads. A whole number that serves as a code is written without decimals.
select
    {% for name, field in fields %}
    {% if field.kind == "text" %}
    case
        when regexp_matches(typeof({{ name }}), '^(DOUBLE|FLOAT|DECIMAL)')
        then nullif(regexp_replace(cast({{ name }} as string), '[.]0+$', ''), 'nan')
        else nullif(trim(cast({{ name }} as string)), '')
    end as {{ field.column }},
    {% elif field.kind == "date" %}
    cast({{ name }} as date) as {{ field.column }},
    {% else %}
    nullif(cast({{ name }} as double), 'NaN') as {{ field.column }},
    {% endif %}
    {% endfor %}
from source
