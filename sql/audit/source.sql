{% import "macros/text.sql" as words %}
-- The columns of `source` that the study reads. A whole number that serves as a code is written without decimals,
-- and true or yes is the number 1.
select
    {% for name, field in fields %}
    {% if field.kind == "text" %}
    case
        when typeof({{ name }}) in ('DOUBLE', 'FLOAT') then nullif(regexp_replace(cast({{ name }} as string), '[.]0$', ''), 'nan')
        else {{ words.cleaned(name, truths=true) | trim }}
    end as {{ field.column }},
    {% elif field.kind == "date" %}
    cast({{ name }} as date) as {{ field.column }},
    {% else %}
    nullif(coalesce(try_cast({{ name }} as double), cast(try_cast({{ name }} as boolean) as double)), 'NaN') as {{ field.column }},
    {% endif %}
    {% endfor %}
from source
